import pytest
import torch

from talk2move.tabletop.sprites import composed, glimpsed, placed


@pytest.mark.parametrize("seed", range(5))
def test_a_placed_sprite_keeps_its_area_and_its_middle(seed):
    chance = torch.Generator().manual_seed(seed)
    place = torch.tensor([0.3, 0.3, 0.2]) + 0.3 * torch.rand(3, generator=chance)
    [[drawn]] = placed(torch.ones(1, 1, 7, 7), place[None], 32)
    ticks = (torch.arange(32) + 0.5) / 32
    middle = torch.stack([drawn.sum(0), drawn.sum(1)]) @ ticks / drawn.sum()
    assert torch.allclose(drawn.mean(), place[2] ** 2, rtol=1e-4)
    assert torch.allclose(middle, place[:2], atol=1e-3)


def test_a_glimpse_reads_back_a_sprite_whose_cells_are_whole_pixels():
    sprite = torch.rand(1, 3, 4, 4, generator=torch.Generator().manual_seed(0))
    place = torch.tensor([[0.25, 0.5, 0.25]])
    assert torch.allclose(glimpsed(placed(sprite, place, 32), place, 4), sprite, atol=1e-5)


def test_the_higher_object_is_drawn_over_the_lower():
    red, blue = torch.tensor([[1.0, 0, 0, 1], [0, 0, 1, 1]])[..., None, None]
    layers = torch.stack([red, blue]).expand(2, -1, -1, -1, -1)
    places = torch.tensor([[[0, 0.2, 1], [0, 0.6, 1]], [[0, 0.6, 1], [0, 0.2, 1]]])
    assert composed(torch.zeros(2, 3, 1, 1), layers, places).flatten(1).tolist() == [[1, 0, 0], [0, 0, 1]]
