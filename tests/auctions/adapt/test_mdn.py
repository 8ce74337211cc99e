import numpy as np
import torch

from adapt_kedro.auctions.adapt.mdn import MultiBranchMdn, stack_inputs
from adapt_kedro.auctions.adapt.settings import MdnSettings
from adapt_kedro.auctions.theory.bins import BINS, EDGES


def test_padding_never_reaches_the_output():
    rng = np.random.default_rng(0)
    stack, mask = stack_inputs([rng.random((8, BINS)), rng.random((8, 10))])
    network = MultiBranchMdn(mask, 5.0, MdnSettings())
    for head in network.heads:
        torch.nn.init.normal_(head.weight, std=0.1)
    assert torch.equal(torch.stack(network(stack)), torch.stack(network(stack + 7 * (1 - mask))))
    assert not torch.equal(torch.stack(network(stack)), torch.stack(network(stack.flip(0))))


def test_the_branches_share_no_filters():
    stack, mask = stack_inputs([np.random.default_rng(0).random((8, BINS))])
    network = MultiBranchMdn(mask, 5.0, MdnSettings(channels=2))
    torch.nn.init.normal_(network.heads[2].weight)
    (gradient,) = torch.autograd.grad(network(stack).log_scale.square().sum(), network.blocks[1].weight)
    assert gradient.flatten(1).any(1).tolist() == [False] * 4 + [True] * 2


def test_inputs_describe_short_and_long_auctions():
    assert EDGES[:3].tolist() == [1, 2, 3]
    assert (np.diff(EDGES) > 0).all()
    assert ((EDGES > 300) & (EDGES < 50_000)).sum() > 20
