"""The words that the analyst's pages share. docs/glossary.md lists the same, and a test keeps the two alike."""

TERMS = {
    "item": "One product at one retail price, on one site.",
    "listing": "A row of your file: an item under a rule, with a quantity.",
    "rule": "The bid fee / what each bid adds to the price, as in 0.60 / 0.02.",
    "schedule": "All the auctions that a site runs in a period.",
    "income per bid": "What the site keeps of a fee after free bids, discounts and tax. Unless given, all of it.",
    "revenue": "The income from all bids, plus the price that the winner pays.",
    "profit": "Revenue less the item's cost, which is its retail price unless you give one.",
    "range": "8 outcomes in 10 should land inside it, 1 above and 1 below.",
    "chance of a loss": "The chance that revenue is below cost. One auction often loses where many together gain.",
    "dilution": "The more often an item is listed, the fewer bids each of its auctions gets.",
    "one more adds": "The profit of one further auction, less what it takes from the item's others.",
    "list more": "One more auction is at least 80% sure to add profit on average.",
    "drop": "The last auction is at least 80% sure to lower profit on average. Run fewer, or none.",
    "keep": "No change is expected to pay.",
    "unclear": "Too near break-even to tell, or an extrapolation.",
    "extrapolation": "A price, rule, site or quantity outside what the history has. Trust it less.",
    "new kind of product": "No product in the history has a similar name.",
    "theory": "What ideal bidders would do, before any history is looked at.",
    "actual": "Money taken, with nothing estimated.",
    "miss": "How far a forecast was above (+) or below (-) the actual revenue.",
    "simple average": "Expects of each item what its last 50 auctions took.",
}


def terms(*words: str) -> dict[str, str]:
    """The part of the glossary that a page uses."""
    return {word: TERMS[word] for word in words}
