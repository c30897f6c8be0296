"""`talk2move ui` in a real browser, with the real detector, segmenter and judge."""

import io
import os
import subprocess
import sys

import numpy as np
import psutil
import pytest
from PIL import Image, ImageCms
from playwright.sync_api import expect
from skimage import data

from talk2move.backbones.tabletop import known_steps, placed_words
from talk2move.backbones.tabletop_files import SHIPPED, load_model, save_model
from talk2move.backbones.tabletop_network import Shape, TabletopNetwork
from talk2move.imaging.photo_writing import read_note
from talk2move.ui.server import MAX_UPLOAD_MB
from tests.ui.servers import serving

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
SPOON, CUP = (0.61, 0.75), (0.47, 0.3)  # as shares of the photo's width and height


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The server's working folder: a photo larger than its preview, and a tabletop model that changes nothing."""
    folder = tmp_path_factory.mktemp("home")
    Image.fromarray(data.coffee()).resize((1440, 960)).save(folder / "café.png", icc_profile=PROFILE)
    words = sorted({word for step in known_steps() for word in placed_words(step)})
    save_model(load_model(SHIPPED)[0], TabletopNetwork(Shape(32, 32, 1, tuple(words))), folder / "model")
    return folder


@pytest.fixture(scope="module")
def server(home):
    environment = os.environ | {"TMPDIR": str(home)}
    with serving("ui", "--tabletop-model", home / "model", cwd=home, env=environment) as running:
        yield running
    assert not list(home.glob("talk2move-*")), "visitors' photos must go when the server stops"


@pytest.fixture
def address(server):
    return server[1]


def upload(page, path):
    page.locator("#upload input[type=file]").set_input_files(path)


def shown(page, name):
    address = page.locator(f"#{name} img").first.get_attribute("src")
    return np.asarray(Image.open(io.BytesIO(page.request.get(address).body())), int)


def at(pixels, where):
    return pixels[int(where[1] * pixels.shape[0]), int(where[0] * pixels.shape[1])]


def click_on(page, where):
    picture = page.locator("#photo img")
    box = picture.bounding_box()
    width = min(box["width"], box["height"] * 1.5)  # the photo is centred in its element
    picture.click(position={"x": box["width"] / 2 + (where[0] - 0.5) * width, "y": where[1] * box["height"]})


def edit(page, sentence, reading):
    page.get_by_label("Instruction", exact=True).fill(sentence)
    page.get_by_role("button", name="Edit", exact=True).click()
    expect(page.locator("#findings")).to_contain_text(f"Edit: {reading}.")


def download(page, folder):
    with page.expect_download() as started:
        page.get_by_text("Download", exact=True).click()
    started.value.save_as(folder / started.value.suggested_filename)
    return folder / started.value.suggested_filename


def test_a_photo_is_outlined_corrected_edited_undone_and_downloaded(visit, address, home, tmp_path):
    page, other = visit(address), visit(address)
    upload(page, home / "café.png")
    expect(page.locator("#photo img")).to_be_visible()
    plain = shown(page, "photo")

    page.get_by_label("Instruction", exact=True).fill("flip the cu")
    expect(page.locator("#message")).to_contain_text("Press Edit, or click the object")
    page.get_by_label("Instruction", exact=True).fill("make the cup smaller")
    expect(page.locator("#message")).to_contain_text("Reads as: make the cup 1.5x smaller")
    tint = np.abs(shown(page, "photo") - plain).sum(axis=2)
    assert at(tint, CUP) and not at(tint, SPOON)

    click_on(page, SPOON)
    expect(page.get_by_role("button", name="Forget my click")).to_be_visible()
    tint = np.abs(shown(page, "photo") - plain).sum(axis=2)
    assert at(tint, SPOON) and not at(tint, CUP)

    edit(page, "shrink it by half", "make the object 2x smaller")
    expect(page.locator("#findings")).to_contain_text("scale")
    expect(page.locator("#comparison img")).to_have_count(2)
    first = download(page, tmp_path / "first")
    result, source = Image.open(first), Image.open(home / "café.png")
    changed = (np.asarray(result) != np.asarray(source)).any(axis=2)
    assert (first.name, result.size, result.info["icc_profile"]) == ("café-edited.png", source.size, PROFILE)
    assert at(changed, SPOON) and not changed[:, :400].any()
    assert read_note(first)["sentence"] == "shrink it by half"

    Image.new("RGB", (300, 200), "blue").save(tmp_path / "café.png")
    upload(other, tmp_path / "café.png")
    expect(other.locator("#photo img")).to_be_visible()
    assert (shown(other, "photo") == (0, 0, 255)).all()
    expect(other.get_by_text("Download", exact=True)).to_be_hidden()

    page.get_by_label("Candidates", exact=True).click()
    page.get_by_role("option", name="2").click()
    click_on(page, SPOON)
    expect(page.get_by_role("button", name="Forget my click")).to_be_visible()
    edit(page, "flip it", "flip the object horizontally")
    best = read_note(download(page, tmp_path / "best"))
    page.get_by_role("radio", name="2: reward").check()
    expect(page.locator("#message")).to_contain_text("Showing candidate 2")
    assert read_note(download(page, tmp_path / "second"))["seed"] == 1 - best["seed"]

    page.get_by_role("button", name="Undo edit").click()
    expect(page.locator("#message")).to_contain_text("Undid")
    assert download(page, tmp_path / "again").read_bytes() == first.read_bytes()


def test_refusals_read_as_on_the_command_line(visit, address, home, tmp_path):
    (tmp_path / "notes.jpg").write_text("not a photo")
    page = visit(address)
    upload(page, tmp_path / "notes.jpg")
    expect(page.locator("#message")).to_have_text(
        "notes.jpg is not a picture that Talk2Move reads. Give a JPEG, PNG, WebP, TIFF or HEIC."
    )

    sentence = "make the cup <b>blue</b>"
    command = [sys.executable, "-m", "talk2move", "edit", home / "café.png", sentence]
    refusal = subprocess.run(command, capture_output=True, text=True).stderr.removeprefix("talk2move: ")
    Image.new("RGB", (64, 64)).save(tmp_path / "phone.heic")
    upload(page, tmp_path / "phone.heic")
    page.get_by_label("Instruction", exact=True).fill(sentence)
    page.get_by_role("button", name="Edit", exact=True).click()
    assert "<b>blue</b>" in refusal
    expect(page.locator("#message")).to_have_text(refusal)


def test_the_tabletop_tab_edits_a_scene(visit, address):
    page = visit(address)
    page.get_by_role("tab", name="Tabletop 3D").click()
    expect(page.locator("#scene img")).to_be_visible()
    scene = shown(page, "scene")
    page.get_by_role("button", name="Edit scene").click()
    expect(page.locator("#scene-findings")).to_contain_text("rotation")
    assert shown(page, "edited-scene").shape == scene.shape == (512, 512, 3)
    page.get_by_role("button", name="New scene").click()
    expect(page.locator("#scene-findings")).not_to_contain_text("rotation")
    assert (shown(page, "scene") != scene).any()


def test_the_server_keeps_to_this_computer_and_its_own_folder(visit, server, home):
    process, address = server
    sockets = psutil.Process(process.pid).net_connections()
    assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    client = visit(address).request
    assert client.get(f"{address}gradio_api/file={home / 'café.png'}").status == 403
    assert client.get(address, headers={"Host": "elsewhere.invalid"}).status == 400
    assert client.get(f"{address}config").json()["analytics_enabled"] is False


def test_an_upload_past_the_limit_is_refused(visit, address, tmp_path):
    with (tmp_path / "huge.jpg").open("wb") as file:
        file.truncate((MAX_UPLOAD_MB + 1) * 2**20)
    page = visit(address)
    upload(page, tmp_path / "huge.jpg")
    expect(page.get_by_text("exceed the maximum").first).to_be_visible()
