def shout(text: str) -> str:
    raise ValueError(f"cannot shout {text}")
