"""`barkid serve`: the phone app and a JSON API, on this computer."""
