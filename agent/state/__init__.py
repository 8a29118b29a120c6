"""Where conversations are kept between messages: one contract, on Redis or SQLite."""
