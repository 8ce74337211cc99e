"""Any history, cut into overlapping exports in any order and respelt in any way, ends in the same books."""

import numpy as np
import pandas as pd
from markets import VECTORS, items_of, site

from adapt_kedro import Forecaster, InputError, read_auctions
from adapt_kedro.auctions.books.identity import category_keys, name_keys
from adapt_kedro.auctions.forecaster.ledger import Ledger
from adapt_kedro.auctions.reader import NamedTable, check_export

SIZE, COVARIATES = 150, ["day", "featured"]
# Summer time begins among them.
START = pd.Timestamp("2026-03-20", tz="UTC")


def history_of(generator):
    auctions = site(generator.integers(1000), SIZE)
    gap = generator.choice([10 * 60, 4 * 3600])
    ended = START + pd.to_timedelta(generator.integers(70, 2 * gap, SIZE).cumsum(), unit="s")
    return auctions.assign(
        duration=auctions["duration"].astype(int) * (generator.random(SIZE) > 0.05),
        date=ended,
        auction_id=np.arange(SIZE) + generator.choice([1, 10**18]),
        status=np.where(generator.random(SIZE) < 0.05, "cancelled", "ended"),
        day=generator.choice(["Sat", "Sun"], SIZE),
        featured=generator.choice(["yes", "no"], SIZE),
    )


def exports_of(history, generator):
    """Each overlaps the next, and has the few auctions after its last as they stood while they ran."""
    ends = [*np.sort(generator.choice(np.arange(20, SIZE - 20, 20), generator.integers(1, 4), replace=False)), SIZE]
    for start, end in zip([0, *ends], ends, strict=False):
        running = history[end : end + generator.integers(4)]
        running = running.assign(duration=running["duration"] // 2, status="live", date=None)
        closed = history[max(start - generator.integers(1, 30), 0) : end]
        yield pd.concat([closed, running.astype({"date": history["date"].dtype})])


def respelt(export, generator, with_ids):
    def one_of(*ways):
        return ways[generator.integers(len(ways))]

    ids, local = export["auction_id"].astype(str), export["date"].dt.tz_convert("Europe/Berlin")
    yes, no = one_of(("yes", "no"), ("TRUE", "FALSE"), ("1", "0"), ("Y", "N"))
    export = export.assign(
        **{name: export[name].map(one_of(str, str.upper, str.lower)) for name in ("product", "day", "status")},
        auction_id=one_of(ids, ids + ".0", "00" + ids),
        featured=export["featured"].map({"yes": yes, "no": no}),
        date=one_of(export["date"], local, local.dt.tz_localize(None), local.dt.strftime("%Y-%m-%d %H:%M")),
        site=one_of("main", "MAIN"),
    )
    export = export.drop(columns=["site"] * one_of(0, 1) + ["auction_id"] * (not with_ids))
    text = one_of(export, export[::-1], export.sample(frac=1, random_state=generator)).to_csv(index=False)
    return read_auctions(NamedTable("export.csv", text.encode()), covariates=COVARIATES)


def cut_and_respelt(seed):
    generator = np.random.default_rng(seed)
    history, share_with_ids = history_of(generator), generator.choice([0, 0.5, 1])
    exports = [respelt(each, generator, generator.random() < share_with_ids) for each in exports_of(history, generator)]
    return history, [exports[at] for at in generator.permutation(len(exports))]


def books_of(exports):
    ledger, kinds = Ledger.empty(COVARIATES), COVARIATES
    for export in exports:
        ledger = ledger.extended(check_export(export, covariates=kinds), "export.csv")
        kinds = {name: "number" if ledger.configurations[name].dtype == float else "text" for name in COVARIATES}
    return ledger


def meaning_of(ledger):
    books = ledger.to_records()
    featured = books["featured"] if books["featured"].dtype == float else category_keys(books["featured"])
    columns = name_keys(books["product"]), books["duration"], books["finished"], name_keys(books["day"]), featured
    return len(ledger.sites), len(ledger.configurations), sorted(zip(*columns, strict=True))


def ends_in_the_same_books(seed):
    """False if it ends in a question."""
    history, exports = cut_and_respelt(seed)
    try:
        ledger = books_of(exports)
    except InputError:
        return False
    assert meaning_of(ledger) == meaning_of(books_of([history])), seed
    assert (ledger.batches["rows"] == ledger.batches.drop(columns="rows").sum(axis=1)).all()
    return True


def test_the_books_are_those_of_one_clean_export_or_there_is_a_question():
    assert sum(map(ends_in_the_same_books, [*range(5), 19, 1088])) >= 5


def test_and_so_are_the_forecasts():
    history, (first, *others) = cut_and_respelt(0)
    vectors = pd.concat([VECTORS, VECTORS.rename(str.upper), VECTORS.rename(str.lower)])
    model = Forecaster(covariates=COVARIATES).fit(first, vectors)
    for export in others:
        model = model.update(export, vectors, history_site="main")
    listings = items_of(site(0)).assign(day="sat", featured=True)
    clean = Forecaster(covariates=COVARIATES).fit(history, vectors)
    # A zone that was dropped can move an auction into the next day.
    np.testing.assert_allclose(*(each.predict(listings, vectors).mean() for each in (model, clean)), rtol=0.01)
