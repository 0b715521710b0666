"""The numbers that shape themes. They stand apart from `core.tuning`, since no kernel of the core reads them."""

FEWEST, MOST = 5, 20
"""Themes. A result of up to `MOST` topics needs no level above them."""

LEADING = 300
"""The largest topics, from which themes are formed. The rest join the theme that suits them best."""
LEADING_SAMPLE, TRAILING_SAMPLE, MEMBERS = 8192, 4096, 48
"""Snippets read of all leading topics, of all others, and of any one. More is steadier, and slower."""
WORDS, CHARACTERS = 80, 1000
"""Read of each snippet; the second where its text has to be read again."""
TERMS = 12_000
"""The most frequent in the sample, by which snippets are compared."""

DENSE_SHARE = 0.5
"""The dense part's share in a snippet's fit to a topic. More joins topics that have no word in common."""
NEIGHBOURS, SHARPNESS = 8, 3
"""A snippet shares out one vote among so many other topics and its own, by this power of their fit."""
OWN_FIT = 0.4
"""What the fit to its own topic counts for. More leaves topics that stand apart alone, and splits broad fields."""
CHANCE, CLEAR = 0.2, 0.8
"""The modularity of the links between topics at which votes for their own count in full, and not at all."""
RESOLUTION, RESOLUTION_STEP, RESOLUTION_TRIES = 0.85, 1.25, 12
"""Of modularity: more gives narrower themes. It is changed step by step while there are too few or too many."""
FEW_TOPICS = 1.5
"""What is added to it at `MOST` topics, and fades as they multiply. Few topics are mostly broad already."""
LEAST_SHARE = 0.01
"""Of the leading topics' snippets. A smaller group is no theme."""
LEAST_FIT = 0.06
"""A leftover topic that suits no theme this well is listed under "Other topics"."""

MENTIONED = 0.1
"""A topic has a word if this share of its members do, and at least two."""
COMMON, EXCLUSIVE = 0.5, 0.45
"""A word names a theme if over this share of its topics have it, and the theme has that share of its uses."""
WIDESPREAD = 0.25
"""This share of the theme's snippets have to have it. A few topics often share a rarer word by chance."""
MAJOR = 0.15
"""Each topic with this share of the theme has to have it too."""
PHRASE = 0.7
"""The word beside it comes along if it stands there this often."""
DOMINANT = 0.85
"""A topic with this share of a theme names it alone."""
