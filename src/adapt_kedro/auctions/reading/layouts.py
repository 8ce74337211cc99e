"""The columns of a history and of listings, and the headers that they go by."""

import re
from dataclasses import replace
from functools import partial

from adapt_kedro.files import Column, Layout

CENT_WORDS = ("cents", "cent", "ct", "pence")
DOLLAR_WORDS = ("usd", "us$", "dollars", "dollar", "eur", "euro", "euros", "gbp")
_MONEY_UNITS = tuple(f"{lead}{word}" for word in CENT_WORDS + DOLLAR_WORDS for lead in ("", "in "))

_money = partial(Column, kind="number", units=_MONEY_UNITS)
_optional = partial(Column, required=False, may_be_empty=True)
_optional_money = partial(_optional, kind="number", units=_MONEY_UNITS)

_PRODUCT = Column(
    "product",
    "text",
    fallbacks=(
        *("product name", "product title", "item name", "item title", "product description", "item description"),
        *("desc", "title", "item", "description", "auction title", "listing", "article", "produkt", "artikel", "name"),
    ),
)
_RETAIL_SPELLINGS = ("retail", "retail value")
_RETAIL_FALLBACKS = ("rrp", "msrp", "list price", "recommended retail price", "item value", "market value", "value")
_RULES = (
    _money(
        "bid_fee",
        spellings=("bidding fee", "fee per bid", "bid cost", "cost per bid", "price per bid"),
        fallbacks=("fee",),
    ),
    _money(
        "bid_increment",
        may_be_empty=True,
        spellings=("increment", "price increment", "bidding increment", "increment per bid", "bid inc"),
        fallbacks=("bid step", "price step", "inc", "step"),
    ),
    _optional_money("fixed_price"),
    _optional_money("income_per_bid", spellings=("net income per bid", "net per bid", "net bid fee")),
    _optional("is_fixed_price", "flag", ("flg_fixedprice", "fixed price flag", "fixed price auction")),
    _optional("is_free", "flag", ("flg_endprice", "100% off", "is 100% off", "100% off auction")),
)
_PRICES = (
    _optional_money(
        "final_price",
        spellings=("end price", "ending price", "closing price", "winning price", "final bid", "winning bid"),
        fallbacks=("sold price", "sold for", "selling price", "sale price", "price paid"),
    ),
    _optional_money("displayed_price", fallbacks=("price",)),
)
# The raw export's second name for a product, which stands in where its description is "-".
_SLUG = _optional("slug", "text", fallbacks=("item",), incidental=True)
_SITE = _optional("site", "text", ("site name", "auction site"))
_END_DATES = (
    *("end date", "end time", "endtime_str", "ended at", "ended on", "date ended", "closing date"),
    *("closed at", "auction date", "date time", "timestamp", "datum"),
)

HISTORY = Layout(
    (
        _PRODUCT,
        _money("retail_price", spellings=_RETAIL_SPELLINGS, fallbacks=_RETAIL_FALLBACKS),
        *_RULES,
        _optional(
            "duration",
            "whole",
            (
                "bids",
                "number of bids",
                "no of bids",
                "# of bids",
                "# bids",
                "num bids",
                "n bids",
                "bid count",
                "total bids",
            ),
            fallbacks=("rounds", "number of rounds", "bids placed", "n"),
            units=("bids", "in bids", "rounds", "in rounds"),
        ),
        *_PRICES,
        Column("finished", "flag", ("is finished",), required=False, fallbacks=("ended", "completed", "closed")),
        _optional("censored", "flag", ("is censored", "still running"), fallbacks=("running", "live")),
        _optional("cancelled", "flag", ("canceled", "is cancelled", "is canceled"), fallbacks=("void", "voided")),
        _optional("status", "text", fallbacks=("auction status",), incidental=True),
        _optional("date", "date", fallbacks=_END_DATES),
        # A bare `id`, a listing's or a lot's may name the product, and all its auctions would then count as one.
        _optional("auction_id", "identifier", fallbacks=("auction number", "auction no", "auction nr", "auction #")),
        _SITE,
        _SLUG,
    ),
    one_of=("duration", "final_price", "displayed_price"),
)

LISTINGS = Layout(
    (
        _PRODUCT,
        # A listing has no final price yet, so a lone `price` is what the product is worth.
        _money("retail_price", spellings=_RETAIL_SPELLINGS, fallbacks=(*_RETAIL_FALLBACKS, "price")),
        *_RULES,
        _optional_money(
            "cost",
            spellings=("item cost", "unit cost", "product cost", "cost price", "purchase price", "wholesale price"),
            fallbacks=(
                *("supplier cost", "supplier price", "purchase cost", "wholesale cost", "landed cost"),
                *("cost of goods", "cogs", "buy price", "buying price", "our cost", "einkaufspreis"),
            ),
        ),
        _optional("bids_so_far", "whole", ("current bids", "bids to date", "bids until now")),
        _optional("quantity", "whole", ("qty", "number of auctions", "menge")),
        _SITE,
        _optional("date", "date", fallbacks=("auction date", "start date"), vague=True),
        *(replace(price, spellings=(), incidental=True) for price in _PRICES),
        _SLUG,
    )
)

# A header that holds one of these, and was not read, may be what the site paid for the product.
COST_WORDS = re.compile(r"cost|cogs|supplier.*price|purchase.*price|wholesale|einkauf|kosten|coût")

# What reading with `order` adds. A file's column of that name could count anything.
SEQUENCE = Column("sequence", "whole", required=False, exact=True)
# What reading times with a zone adds.
UTC_OFFSET = Column("utc_offset", "number", required=False, may_be_empty=True, exact=True)
HISTORY_NAMES = [column.name for column in HISTORY.columns]
NAMES = list(dict.fromkeys(HISTORY_NAMES + [column.name for column in LISTINGS.columns]))
