from collections import ChainMap

import yaml

from adapt_kedro.auctions.adapt.annealing import Annealing
from adapt_kedro.auctions.adapt.infernet import InferNetSettings
from adapt_kedro.auctions.adapt.mdn import MdnSettings
from adapt_kedro.auctions.decisions.alternatives import Advice
from adapt_kedro.auctions.experiments.money_backtest.stretches import Rolling
from adapt_kedro.auctions.experiments.rule_change import RuleChange
from adapt_kedro.auctions.reader import Reading
from adapt_kedro.auctions.sources.swoopo import Download
from adapt_kedro.auctions.sources.synthetic import Market
from adapt_kedro.runs.config import conf_source


def test_python_and_kedro_have_the_same_defaults():
    parameters = ChainMap(*(yaml.safe_load(file.read_bytes()) for file in conf_source().glob("base/parameters*.yml")))
    blocks = {
        "download": Download,
        "synthetic": Market,
        "reading": Reading,
        "infernet": InferNetSettings,
        "annealing": Annealing,
        "mdn": MdnSettings,
        "recommend": Advice,
        "rule_change": RuleChange,
        "money_backtest": Rolling,
    }
    for name, settings in blocks.items():
        assert settings(**parameters[name]).model_dump() == settings().model_dump()
