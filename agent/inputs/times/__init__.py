"""Dates and times, as apps and spreadsheets write them in any country."""
