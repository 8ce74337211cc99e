import numpy as np
import torch

from adapt_kedro.auctions.adapt.mdn import MultiBranchMdn, stack_inputs
from adapt_kedro.auctions.adapt.settings import MdnSettings
from adapt_kedro.auctions.theory.bins import BINS, EDGES


def test_padding_never_reaches_the_output():
    rng = np.random.default_rng(0)
    stack, mask = stack_inputs([rng.random((8, BINS)), rng.random((8, 10))])
    network = MultiBranchMdn(mask, 5.0, MdnSettings())
    torch.nn.init.normal_(network.heads, std=0.1)
    assert torch.equal(torch.stack(network(stack)), torch.stack(network(stack + 7 * (1 - mask))))
    assert not torch.equal(torch.stack(network(stack)), torch.stack(network(stack.flip(0))))


def test_the_branches_share_no_filters():
    stack, mask = stack_inputs([np.random.default_rng(0).random((8, BINS))])
    network = MultiBranchMdn(mask, 5.0, MdnSettings(channels=2))
    torch.nn.init.normal_(network.heads)
    (gradient,) = torch.autograd.grad(network(stack).log_scale.square().sum(), network.filters)
    assert gradient.flatten(1).any(1).tolist() == [False] * 4 + [True] * 2


def test_the_quick_convolution_is_batch_norm_followed_by_torchs():
    rng = np.random.default_rng(0)
    stack, mask = stack_inputs([rng.random((8, BINS)), rng.random((8, 10))])
    network = MultiBranchMdn(mask, 5.0, MdnSettings())
    scale, shift = (torch.nn.init.normal_(each) for each in (network.input_scale, network.input_shift))
    plain = torch.zeros_like(stack)
    for row, length in enumerate([BINS, 10]):
        entries = stack[:, [row], :length]
        plain[:, [row], :length] = torch.nn.functional.batch_norm(entries, None, None, scale[[row]], shift[[row]], True)
    expected = torch.nn.functional.conv1d(plain, network.filters, stride=3, padding=1)
    torch.testing.assert_close(network.convolve(stack), expected.permute(1, 2, 0).flatten(1))


def test_inputs_describe_short_and_long_auctions():
    assert EDGES[:3].tolist() == [1, 2, 3]
    assert (np.diff(EDGES) > 0).all()
    assert ((EDGES > 300) & (EDGES < 50_000)).sum() > 20
