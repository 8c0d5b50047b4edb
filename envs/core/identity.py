"""What tells one of our agents, networks or encoders from another."""


class Identity(list[object]):
    """The values that decide how an object plays: numbers, text, arrays, and lists of arrays.

    A value may also be another `Identity`, or an object of the user's. A tournament's folder
    stores a checksum of these, so neither their order nor their nesting may ever change.
    """
