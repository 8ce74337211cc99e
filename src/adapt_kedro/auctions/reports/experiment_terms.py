"""Every protocol, method and score of the experiments, in plain words."""

from collections.abc import Iterable

from adapt_kedro.auctions.experiments.methods import (
    EMBEDDING,
    FORECASTER,
    SA_AVERAGE,
    SA_UNIFIED,
    TRUTH,
    network_inputs,
)

PROTOCOLS = {
    "random": "Tested on a random tenth of the configurations.",
    "lowest_increment": "Tested on the lowest bid increment, having seen only the others.",
    "lowest_fee": "Tested on the lowest bid fee, having seen only the others.",
    "increment_shift": "Tested on the lowest bid increment, having seen only the others, as in the ADAPT paper.",
    "fee_shift": "Tested on the lowest bid fee, having seen only the others, as in the ADAPT paper.",
    "unseen_product": "Each fifth of the products in turn is tested, having seen only the others.",
    "unseen_increment": "Each bid increment in turn is tested, having seen only the others.",
    "unseen_fee": "Each bid fee in turn is tested, having seen only the others.",
    "time": "Tested on the latest fifth of the auctions, having seen only the earlier ones.",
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
    "is better, and 0.01 lower means that it gave what happened 1% more probability. Configurations count equally; "
    "on later auctions and on Bidoo, auctions do.",
    "lead": "How much lower a method's NLL is than that of the best other method.",
    "gain": "How much lower a method's NLL is than GT1's.",
    "95% interval": "Where the difference would probably lie with other products or periods, and other seeds. If it "
    "includes 0, the difference may be chance.",
    "KL": "NLL less the entropy of the observed durations, as the paper reports it. Lower is better.",
    "CRPS": "The typical distance in bids between a forecast and what happened. Lower is better.",
    "bids ratio": "Forecast over actual bids, in all. 1 is right, and 0.5 is half as many as came.",
    "ruled out": "The share of auctions that a method gave less than a 1e-30 chance, which NLL counts as 1e-30.",
}


def glossary(protocols: Iterable[str], methods: Iterable[str]) -> dict[str, str]:
    explained = {protocol: PROTOCOLS.get(protocol, TRANSFER) for protocol in protocols}
    return explained | {method: METHODS.get(method) or _network(method) for method in methods} | SCORES


def _network(method: str) -> str:
    inputs = (
        "the product's description" if name == EMBEDDING else f"{name}'s forecast" for name in network_inputs(method)
    )
    return f"The paper's neural network, MB-MDN, given only {' and '.join(inputs)}."
