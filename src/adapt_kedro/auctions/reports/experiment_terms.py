"""Every protocol, method and score of the experiments, in plain words."""

from collections.abc import Iterable, Mapping

from adapt_kedro.auctions.adapt.variants import EMBEDDING, TAIL, network_inputs
from adapt_kedro.auctions.experiments.methods import FORECASTER, SA_AVERAGE, SA_UNIFIED, TRUTH
from adapt_kedro.auctions.experiments.protocols import ON

PROTOCOLS = {
    "random": "Tested on a random tenth of the configurations.",
    "lowest_increment": "Tested on the lowest bid increment, having seen only the others.",
    "lowest_fee": "Tested on the lowest bid fee, having seen only the others.",
    "increment_shift": "Tested on the lowest bid increment, having seen only the others, as in the ADAPT paper.",
    "fee_shift": "Tested on the lowest bid fee, having seen only the others, as in the ADAPT paper.",
    "unseen_product": "Each fifth of the products in turn is tested, having seen only the others.",
    "unseen_category": "Products are clustered into kinds by their descriptions. Each kind in turn is tested, having "
    "seen only the others.",
    "unseen_increment": "Each bid increment in turn is tested, having seen only the others.",
    "unseen_fee": "Each bid fee in turn is tested, having seen only the others.",
    "time": "Tested on the latest fifth of the auctions, having seen only the earlier ones.",
    "schedules": "The latest fifth of the auctions, a week or 1,000 auctions at a time. A method is fitted once, on "
    "the earlier ones, and is told how many of each listing a schedule has.",
    "schedules_refitted": "As schedules, but a method is fitted again before each, on all the auctions until then.",
}
TRANSFER = "Tested on the site named last, having seen none of its auctions."
METHODS = {
    FORECASTER: "This project's model, which train and forecast use. It learns how real auctions depart from theory.",
    "ADAPT": "The paper's method: a neural network that combines GT1, GT2 and the product's description.",
    "GT1": "Plain game theory, with perfectly rational bidders. It learns nothing from data.",
    "GT2": "Game theory with bidders who weigh risk, losses, chances and sunk costs, as learned for each listing.",
    "GT3": "Game theory with bidders who weigh risk and losses, as learned for each listing.",
    "InferNet": "GT2, with a neural network that gives each listing its own bidders.",
    SA_AVERAGE: "GT2, with the average of bidders fitted to each configuration by simulated annealing.",
    SA_UNIFIED: "GT2, with one kind of bidder fitted to all configurations by simulated annealing.",
    TRUTH: "The distributions that synthetic durations were drawn from. No method can expect to do better.",
}
SCORES = {
    "configuration": "A product at one price, under one bid fee and increment, with the same site and covariates.",
    "NLL": "Negative log-likelihood, in nats: how surprised a method was by the test auctions' numbers of bids. Lower "
    "is better, and 0.01 lower means that it gave what happened 1% more probability. Unless the run says otherwise, "
    "auctions count equally where they have an order, and configurations elsewhere.",
    "lead": "How much lower a method's NLL is than that of the best other method.",
    "gain": "How much lower a method's NLL is than GT1's.",
    "95% interval": "Where the difference would probably lie with other products or periods, and other seeds. If it "
    "includes 0, the difference may be chance.",
    "KL": "NLL less the entropy of the observed durations, as the paper reports it. Lower is better.",
    "CRPS": "The typical distance in bids between a forecast and what happened. Lower is better.",
    "bids ratio": "Forecast over actual bids, in all. 1 is right, and 0.5 is half as many as came.",
    "ruled out": "The share of auctions that a method gave less than a 1e-30 chance. NLL counts each as 1e-30, or 69 "
    "nats, so 0.1% of them add about 0.06.",
}


ITEM_ERROR = "How far the forecast of an item's bids in a schedule is from their total, as a share, over all items."
UNDESCRIBED = "From outside the package. It has no docstring."


def glossary(protocols: Iterable[str], methods: Iterable[str], descriptions: Mapping[str, str]) -> dict[str, str]:
    """`descriptions` are those of the protocols, methods and games from outside the package."""
    explained = {protocol: _protocol(protocol, {**PROTOCOLS, **descriptions}) for protocol in protocols}
    scores = SCORES | ({"item error": ITEM_ERROR} if any(name.startswith("schedules") for name in explained) else {})
    return explained | {method: _method(method, {**METHODS, **descriptions}) for method in methods} | scores


def _protocol(name: str, known: Mapping[str, str]) -> str:
    whole, _, site = name.partition(ON)
    if name not in known and whole in known:
        return f"{known[whole]} Within {site} alone."
    return known.get(name, TRANSFER) or UNDESCRIBED


def _method(name: str, known: Mapping[str, str]) -> str:
    if name.endswith(TAIL):
        return (
            f"{name.removesuffix(TAIL)}, with a share of auctions that may last any time up to a million bids, so that "
            "none is ruled out. That share is fitted on the known auctions."
        )
    if name not in known and (inputs := network_inputs(name)):
        read = ("the product's description" if each == EMBEDDING else f"{each}'s forecast" for each in inputs)
        return f"The paper's neural network, MB-MDN, given only {' and '.join(read)}."
    return known.get(name) or UNDESCRIBED
