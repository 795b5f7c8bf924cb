"""Throwaway English lyrics, different for every seed."""

import random

NOUNS = "river window morning letter engine garden candle harbor shadow ladder meadow pocket"
VERBS = "carried painted followed opened counted borrowed mended watched folded buried"
ADJECTIVES = "quiet broken golden narrow heavy distant bitter empty gentle crooked"


def verse(seed, lines=6):
    pick = random.Random(str(seed)).choice
    nouns, verbs, adjectives = NOUNS.split(), VERBS.split(), ADJECTIVES.split()
    return "\n".join(
        f"We {pick(verbs)} the {pick(adjectives)} {pick(nouns)} with our {pick(adjectives)} "
        f"{pick(nouns)}"
        for _ in range(lines)
    )
