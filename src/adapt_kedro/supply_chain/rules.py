"""The numbers of the 2006 game. Products, parts and supplier lines are indices from 0."""

import numpy as np

DAYS = 220
LAST_DAY = DAYS - 1
MAKERS = 6
FACTORY_CYCLES = 2000
REPORT_INTERVAL = 20

# Four CPUs, two boards, two memories and two disks.
PART_BASE_PRICE = np.array([1000, 1500, 1000, 1500, 250, 250, 100, 200, 300, 400])
PARTS = len(PART_BASE_PRICE)

PRODUCT_PARTS = np.array(
    [(cpu, 4 + cpu // 2, memory, disk) for cpu in range(4) for memory in (6, 7) for disk in (8, 9)]
)
PRODUCTS = len(PRODUCT_PARTS)
BILL_OF_MATERIALS = np.eye(PARTS, dtype=np.int64)[PRODUCT_PARTS].sum(axis=1)
BASE_PRICE = BILL_OF_MATERIALS @ PART_BASE_PRICE
CYCLES = np.array([4, 5, 5, 6, 5, 6, 6, 7, 4, 5, 5, 6, 5, 6, 6, 7])

# The low, mid and high ranges, and the bounds on each one's mean number of requests a day.
SEGMENT = np.array([0, 0, 1, 1, 1, 2, 2, 2, 0, 0, 0, 1, 1, 1, 2, 2])
SEGMENT_SIZE = np.bincount(SEGMENT)
LEAST_DEMAND = np.array([25, 30, 25])
MOST_DEMAND = np.array([100, 120, 100])
TREND_STEP = 0.01
LEAST_TREND = 0.95

# Inclusive ranges of a customer's request.
QUANTITY = (1, 20)
LEAD_DAYS = (3, 12)
RESERVE_PERCENT = (75, 125)
PENALTY_PERCENT = (5, 15)
MEAN_QUANTITY = sum(QUANTITY) / 2
MOST_PENALTIES = 5

# A CPU has one supplier line and every other part has two.
LINE_PART = np.array([0, 1, 2, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8, 8, 9, 9])
LINE_SUPPLIER = np.array([0, 0, 1, 1, 2, 3, 2, 3, 4, 5, 4, 5, 6, 7, 6, 7])
LINES = len(LINE_PART)
LINES_OF_PART = np.eye(PARTS, dtype=np.int64)[LINE_PART].T
NOMINAL_CAPACITY = 550
INQUIRIES_PER_LINE = 5
LEAST_SUPPLY_LEAD = 2
# The share of offered units that a maker must buy to keep a perfect reputation, by supplier.
ACCEPTABLE_PURCHASE_RATIO = np.array([0.75, 0.75, 0.45, 0.45, 0.45, 0.45, 0.45, 0.45])
