"""Where models run, and in which precision."""

import logging

import torch

from talk2move.errors import ModelError

# Where torchao is installed, transformers imports it, and torch then logs a notice meant for torchao's authors.
logging.getLogger("torch.utils._pytree").addFilter(lambda record: "register_constant" not in record.getMessage())


def pick_device(name: str | torch.device | None = None) -> torch.device:
    """The device asked for, or the best one present. One that is asked for and absent is an error."""
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if name is None or name == "auto":
        return accelerator or torch.device("cpu")
    try:
        device = torch.device(name)
    except RuntimeError:
        raise ModelError(f"'{name}' is not a device. Use cpu, cuda, cuda:1 or mps.") from None
    if device.type == "cpu":
        return device
    count = torch.accelerator.device_count() if accelerator and accelerator.type == device.type else 0
    if (device.index or 0) >= count:
        raise ModelError(f"This computer has no device '{name}'. Leave the device out, or use cpu.")
    return device


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has instructions for it; elsewhere it is emulated, and float32 is faster."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        # oneDNN runs the kernels. It also claims support where it emulates, but only it knows if it has been capped.
        native = (
            device.type == "cpu"
            and torch.cpu._is_avx512_bf16_supported()
            and torch.ops.mkldnn._is_mkldnn_bf16_supported()
        )
    return torch.bfloat16 if native else torch.float32
