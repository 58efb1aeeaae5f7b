"""The filters, which spare most pairs the cost of Forward."""
