import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from barkid.training.barknet import BarkNetLite, Convolution
from barkid.training.hardware import choose_hardware
from barkid.training.recipe import Network


def with_statistics(network):
    state = network.state_dict()
    return sum(value.numel() for name, value in state.items() if "num_batches" not in name)


def test_it_has_the_papers_parameter_count():
    assert sum(it.numel() for it in BarkNetLite(20).parameters() if it.requires_grad) == 2_957_956


@pytest.mark.parametrize(
    ("change", "parameters"),
    [
        ({}, 2_967_228),
        ({"attention": False}, 2_917_254),
        ({"colour": False}, 2_738_334),
        ({"extra_branches": False}, 1_436_004),
        ({"max_pooling": False}, 2_819_772),
    ],
)
def test_components_match_the_authors_ablations(change, parameters):
    network = BarkNetLite(20, Network(**change))
    assert with_statistics(network) == parameters
    assert network(torch.rand(2, 3, 64, 64)).shape == (2, 20)


@pytest.mark.parametrize(("removed", "millions"), [(1, 2.67), (2, 2.72), (3, None), (4, 1.04)])
def test_a_removed_stage_keeps_the_resolutions(removed, millions):
    network = BarkNetLite(20, Network(stages=tuple({1, 2, 3, 4} - {removed})))
    assert [it.shape[-1] for it in network.maps(torch.rand(2, 3, 224, 224))] == [56, 28, 14, 7, 7]
    assert millions is None or round(with_statistics(network) / 1e6, 2) == millions


def test_it_has_the_papers_macs():
    with FlopCounterMode(display=False) as counter:
        BarkNetLite(20).eval()(torch.rand(1, 3, 224, 224))
    assert counter.get_total_flops() / 2 == pytest.approx(416_523_130, rel=0.01)


@pytest.mark.parametrize(("channels", "width"), [(24, 16), (24, 28), (24, 32), (24, 56), (48, 28)])
@pytest.mark.parametrize("dilation", [2, 3])
def test_mixed_precision_gives_the_right_gradients(channels, width, dilation):
    torch.manual_seed(0)
    layer = Convolution(channels, channels, 3, padding=dilation, dilation=dilation)
    layer.to(memory_format=torch.channels_last)
    x = torch.randn(8, channels, width, width).contiguous(memory_format=torch.channels_last)
    (exact,) = torch.autograd.grad((layer(x) * x).sum(), layer.weight)
    with choose_hardware("cpu").autocast():
        mixed_output = layer(x)
    (mixed,) = torch.autograd.grad((mixed_output.float() * x).sum(), layer.weight)
    assert (mixed - exact).norm() / exact.norm() < 0.02
