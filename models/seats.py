"""Which of a bounded number of speaker states each speaker uses."""

NOT_YET_SEEN = 0


def take_seat(seats: dict[str, int], speaker: str, capacity: int) -> tuple[int, bool]:
    """The speaker's seat, and whether they are new to it. `seats` is kept in order of last speech.

    Seat 0 stays empty: it listens from the first turn, and a newcomer starts from a copy of it.
    At a full table the newcomer replaces whoever has been silent longest.
    """
    joins = speaker not in seats
    if not joins:
        seat = seats.pop(speaker)
    elif len(seats) < capacity:
        seat = len(seats) + 1
    else:
        seat = seats.pop(next(iter(seats)))
    seats[speaker] = seat
    return seat, joins
