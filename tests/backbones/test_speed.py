from collections import Counter

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from benchmarks import gpu
from talk2move.backbones import speed
from talk2move.backbones.fp8 import Fp8Linear
from talk2move.errors import ModelError
from tests.backbones.stock import noise_for
from tests.backbones.tiny import smooth_photo, tiny_backbone, with_trained_adapter

SIGMA = torch.tensor([0.7])


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = Counter()

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        self.seen[operation] += 1
        return operation(*arguments, **(options or {}))


def predict(backbone, prompt="Move the mug left."):
    condition = backbone.encode(smooth_photo(), prompt)
    return backbone.velocity(noise_for(backbone, condition), SIGMA, [condition], guidance=4)


def gradient(backbone, velocity):
    weights = [weight for weight in backbone.transformer.parameters() if weight.requires_grad]
    return torch.cat([part.flatten() for part in torch.autograd.grad(velocity.square().sum(), weights)])


def error(found, expected):
    return ((found - expected).norm() / expected.norm()).item()


@pytest.mark.parametrize("kind", ["qwen-2511", "kontext", "klein"])
def test_checkpointing_keeps_the_gradient_and_selective_repeats_less(kind):
    gradients, attention, products = {}, {}, {}
    for mode in ("none", "selective", "full"):
        backbone = with_trained_adapter(tiny_backbone(kind, checkpointing=mode))
        velocity = predict(backbone)
        with Operations() as backward:
            gradients[mode] = gradient(backbone, velocity)
        attention[mode] = sum(backward.seen[operation] for operation in speed.ATTENTION)
        products[mode] = sum(backward.seen[operation] for operation in speed.WEIGHT_ARGUMENT)
    assert error(gradients["selective"], gradients["none"]) < 1e-5
    assert error(gradients["full"], gradients["none"]) < 1e-5
    assert attention["full"] > attention["selective"] == attention["none"] == 0
    assert products["full"] > products["selective"] > products["none"]


def test_qwens_last_block_works_on_the_outputs_tokens_only():
    backbone, tokens = tiny_backbone(size=32), []
    for block in backbone.blocks:
        block.img_mlp.register_forward_pre_hook(lambda _, inputs: tokens.append(inputs[0].shape[1]))
    predict(backbone)
    assert tokens == [4 + 16, 4] * 2


@pytest.fixture
def graphs(monkeypatch):
    """Traces and partitions as the default compiler does, and counts graphs, but generates no kernels."""
    compile, seen = torch.compile, []

    def backend(graph, inputs):
        seen.append(graph)
        return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)

    monkeypatch.setattr(torch, "compile", lambda *a, **k: compile(*a, **k, backend=backend, fullgraph=True))
    yield seen
    torch.compiler.reset()


def test_one_compiled_graph_a_kind_of_block_serves_sampling_training_and_any_sentence(graphs):
    eager = with_trained_adapter(tiny_backbone("qwen-2511", dtype="bfloat16", size=96))
    compiled = with_trained_adapter(tiny_backbone("qwen-2511", dtype="bfloat16", size=96, compile=True))
    for prompt in ("Move the mug left.", "Make the small red teapot twice as big."):
        with torch.no_grad():
            sampled = predict(compiled, prompt)
        trained = predict(compiled, prompt)
        assert torch.equal(sampled, trained) and not sampled.requires_grad
    assert len(graphs) == 2
    assert error(gradient(compiled, trained), gradient(eager, predict(eager, prompt))) < 0.03


def test_blocks_of_one_kind_share_a_graph(graphs):
    """A graph for each of 60 blocks would pass the compiler's limit, and the rest would run uncompiled."""
    gpu.main(["cold-start", "--tiny", "--set", "backbone.compile=true", "--set", "sft.batch=1"])  # four blocks
    assert len(graphs) == 2


def test_fp8_halves_the_weights_and_stays_near_bfloat16_forwards_and_backwards():
    plain, narrow = (with_trained_adapter(tiny_backbone(dtype="bfloat16", fp8=fp8)) for fp8 in (False, True))
    layers = [layer for layer in narrow.transformer.modules() if isinstance(layer, Fp8Linear)]
    assert len(layers) == 2 * 12 and {layer.weight.element_size() for layer in layers} == {1}
    expected, found = predict(plain), predict(narrow)
    assert 0 < error(found, expected) < 0.05
    assert error(gradient(narrow, found), gradient(plain, expected)) < 0.15
    assert layers[0](torch.zeros(1, 3, 32)).isfinite().all()


def test_fp8_in_float32_is_refused_before_anything_loads():
    with pytest.raises(ModelError, match="bfloat16"):
        tiny_backbone(fp8=True)
