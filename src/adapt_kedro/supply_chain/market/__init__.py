"""The game server: customers, suppliers, factories, the bank and the reports."""
