"""The books: what makes two rows the same, and what becomes of each row of an export."""
