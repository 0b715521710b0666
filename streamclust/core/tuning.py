"""The numbers that were chosen by measuring quality, with what each trades. `tools/quality` can vary them.

They are compiled into the kernels. The batch methods' own parameters stand beside those methods.
"""

# Language detection

LANGUAGE_HABIT = 1.6
"""Votes in advance for a language that the whole stream has been in. More is steadier, but slower to switch."""
ENGLISH_AT_FIRST = 0.3
"""English's share of a stream that has not begun."""
NAME_VOTE, ACCENT_VOTE = 0.4, 0.8
"""The votes of a capitalised stop word, which may be part of a name, and of a letter; a stop word has 1."""
LANGUAGE_MEMORY, SILENT_VOTE = 32, 0.1
"""The snippets that make the habit, and what one with no evidence counts for."""
SELDOM_HANDICAP = 0.2
"""The further votes, for each word, that a rarer language needs among common ones. Less lets it in by chance."""
LEAST_HANDICAP, SETTLED_SNIPPETS = 1.1, 4
"""The least of them after so many snippets in common languages, so that one word is not enough."""
PROSE_VOTES = 1.9
"""With more for a common language, a snippet has stop words enough to need only that least."""
USUAL_LANGUAGE_LEAD = 4.0
"""The lead by which another stemmer takes over a language without a list. Each change parts words that were one."""
LISTED_SHARE = 0.7
"""A language has a list of its own if this share of its short words is on the one that was detected."""
LISTED_WORDS_AT_FIRST, LISTED_WORDS_REMEMBERED = 2, 200
"""The short words that count as listed in advance, and the most that the share is taken from."""

# Copies and shared wording

COPY_OVERLAP = 0.8
"""Near-copies have more than this share of their words in common."""
COPY_RESEMBLANCE = 0.6
"""Pairs whose sketches are less alike are not compared. Higher is quicker, and misses more copies."""
STRANGER_OVERLAP = 0.3
"""Snippets with less than this share of their words in common are about different things."""
MANY_HOLDERS = 4
"""A passage in this many different snippets is dropped, even if they are on one subject."""
STOCK_STRANGERS, STOCK_STRANGERS_PER_WORD, STOCK_RELATIVE = 4, 4, 2
"""A title is a stock one after so many unrelated bodies, and so many more for each of its words. A related body makes
up for so many. Fewer strangers find one sooner, and take the subject from a mail thread that wanders."""
OPENING_WORDS = 24
"""The content words by which the bodies under one title are compared. With more, any two seem related."""
STOCK_TRIALS = 100.0
"""Trials that a stock title's words fail when it is found. Fewer leave its first holders together."""
GREETING_WORDS, HEADING_WORDS = 4, 3
"""The most words before a comma that can be a greeting, and before a colon that can be a heading."""
RARER_BY = 1.25
"""A word is tried only by words this much rarer. Less lets the words of one template vouch for each other."""
TRUSTED_EXCESS = 0.16
"""How far above chance a word has to pass its trials for full weight. More also mutes a subject's broad words."""
TRIALS_FOR_ANY_WORD, TRIALS_FOR_RARE_WORD = 0.08, 3.0
"""Trials that a word has passed in advance. Fewer find a template sooner, and doubt more words by bad luck."""
BENEFIT_OF_DOUBT = 0.02
"""What a holder adds if no trial can be made. It keeps a message that comes with a few names from being doubted."""
TRIALS_REMEMBERED = 500
"""More are steadier, and slower to follow a change of template."""
SUSPICION_BY_LETTERS = (0.0, 0.9, 0.9, 0.85, 0.65, 0.35)
"""A word's doubt at first, in a language without a list. More mutes short subjects in a small input."""
SUSPECT_TRIALS = 4.0
"""Trials that a suspect has failed in advance. Fewer let it be cleared by luck."""
HEADING_TRUST = 0.4
"""The most for a word that has only stood in headings. More lets a prefix join snippets."""
LEAST_TRUST = 0.001
"""Above 0, so that snippets that are nothing but a template still join."""

# Term weights

TITLE_EMPHASIS, WEAK_EMPHASIS, NUMBER_EMPHASIS, NGRAM_EMPHASIS = 1.4, 0.33, 0.8, 0.5
"""Beside 1 for a content word of the text."""
REPEAT_EMPHASIS = 0.7
"""Times the logarithm of a word's count in a snippet."""
UNSHARED_EMPHASIS = 0.58
"""For a word that no other snippet has. More starts new topics sooner, and leaves more snippets alone."""
RARITY_PRIOR = 70
"""Rarity is judged as if this many others had come first: among few snippets, a frequent word is a topic."""
LEAST_RARITY = 0.7
"""However common a word is, it weighs this much until it is doubted, so that near-identical texts join."""
FOCUS_PRIOR = 0.45
"""Added to the clusters that have a word. More favours words that many members share."""
CHANCE_LENGTH = 23
"""The number of terms at which half of what a snippet shares with the window is put down to chance."""
MOST_CHANCE = 0.3
"""Beyond this similarity, the window is plainly about one thing, and less is put down to chance."""

# Meaning

WORDS_SUMMED = 64
"""A text's first words, whose vectors make its dense part. More cost time, and blur long texts."""
FAMILIAR, FAMILIARITY_PRIOR, FAMILIARITY_MEMORY = 0.42, 10, 1000
"""The share of a language's words that have to be whole pieces, judged by at least and at most so many words."""
FADE_LENGTH = 6.0
"""Past this many terms, word vectors count for less, since the mean of many says little but a text's field."""
DOUBTED_VECTOR = 0.5
"""A word with more doubt than this is left out of the sum."""
WORD_SHARE, SENTENCE_SHARE = 3.1, 16.0
"""The weight of dense parts in merging and splitting, beside 1 for words. Less keeps names apart better."""
WORD_PULL, SENTENCE_PULL = 0.39, 1.7
"""Their weight in a snippet's fit."""
WORD_FLOOR, SENTENCE_FLOOR = 0.18, 0.18
"""A cosine of dense parts above it adds to the fit, and one below takes away. Lower leaves fewer snippets alone."""
SEARCH_PULL = 0.1
"""The factor on `SENTENCE_PULL` for a search, whose results have many words and are all alike in meaning."""
WORD_NEAREST, SENTENCE_NEAREST = 1.5, 5.0
"""The weight of a topic's nearest members in a close contest. More follows a topic's shape, and favours large ones."""
CONTESTED, NEAREST_SCANNED, NEAREST_FROM = 0.8, 128, 1500
"""The share of the best fit that makes a contest, the members that are looked at, and with word vectors the least
window. Each trades time for exactness."""
WORD_GATE = 3.0
"""Word vectors add at most this many times the fit by words, so that they join nothing on their own."""
LEAST_COSINE = -0.45
"""A lower cosine of word vectors counts as this. Where there is just one topic, subtracting the mean sets its own
members against each other. Higher lets what is left of a template join snippets."""
WORD_CENTRING, SENTENCE_CENTRING = 0.96, 0.95
"""The share of the mean vector that is subtracted. More parts close topics, and broad ones too."""
MEAN_SETTLED, MEAN_MEMORY = 30.0, 1000.0
"""In topics' worth of arrivals: from when a dense part is kept as it was weighed, and how far the mean looks back."""

# Where a snippet goes

SHORTLISTED = 0.35
"""Topics with less than this share of the best fit by words are passed over. Higher is quicker."""
JOIN_FIT, STAY_FIT, SENTENCE_FIT = 0.1, 0.12, 1.3
"""The least fit for an arrival and for a reviewed member, and the factor on them with sentence vectors.

Higher leaves more snippets alone, and makes topics purer."""
REFERENCE_COHESION, FIRST_COHESION = 0.2, 0.1
"""The usual cohesion at which those fits apply, and what is assumed before there are topics."""
LOYALTY = 1.04
"""The factor for a member's own topic. More moves fewer members, and leaves more mistakes."""
SEARCH_RESULTS, SEARCH_FIT, SEARCH_BAR = 100.0, 0.4, 0.1
"""A search's senses are broader than topics. For about this many results, the least fit has that factor, and
`BAR_PER_LENGTH` is that much more."""
SINGLE_PASS_JOIN, SINGLE_PASS_SIZE = 0.12, 0.05
"""The least cosine for `single-pass`, and the power of its size that a topic's counts times. More joins stories."""
LEAF_LIKENESS = 0.4
"""The mean similarity at which a leaf entry of `birch` absorbs a snippet. Less gives a smaller tree."""
NEAR = 0.06
"""The least cosine at which a batch method's cluster is predicted."""

# Merging and splitting

MERGE_BAR, SENTENCE_BAR, BARE_BAR = 0.475, 0.59, 0.47
"""The affinity at which topics of short texts merge if the stream is not crowded: with word vectors, with sentence
vectors, and with neither. Higher gives finer topics."""
LOWEST_BAR, HIGHEST_BAR = 0.1, 0.86
"""Its limits, whatever else bears on it."""
BAR_PER_LENGTH, SHORT_TEXT, LONG_TEXT = 0.075, 2.5, 24.0
"""How far the bar falls with the logarithm of the members' length, between these two numbers of weighty terms."""
CROWD_PRESSURE, SENTENCE_PRESSURE = 46.0, 22.0
"""How the bar rises with topics' share of a crowded window. More gives finer topics on a single subject."""
SMALL_SHARE, CROWD_WINDOW_PRIOR = 0.004, 800.0
"""Under this share the bar falls instead, and so much is added to the window's size, which spares small ones."""
CROWDED, CROWD_POWER = 0.26, 2.5
"""The crowding at which the whole pressure applies, and how it falls off below. Lower cuts up large stories."""
FILLING_POWER = 8
"""A topic with the share p of the window adds p to this power of `CROWDED`. Lower cuts up a story that dominates."""
CROWD_MEMORY = 300.0
"""The reviewed members over which crowding is averaged."""
CLOSEST_NEIGHBOUR, NEIGHBOUR_PRIOR = 0.245, 1.7
"""No neighbour counts as closer, or a story's own parts would crowd it; and one counts for N / (N + this)."""
ONE_WORD_SHARE, ONE_WORD_AFFINITY, ONE_WORD_WINDOW = 0.9, 0.8, 300.0
"""Groups that owe this share of their link to one word get that share of their affinity by words, and no more;
in a window of at least so many. Lower keeps a new story apart from an old one, and an old one's parts too."""
FRESH_HOLDERS, SEEDED_FROM = 5, 6
"""Two snippets that share two words with so few holders are tried as a topic, if theirs has so many members."""
LEAST_WORD_AFFINITY = 0.08
"""Topics that share less by words are no neighbours. Higher is quicker."""
COHESION_PRIOR = 2.5
"""A small topic's cohesion is drawn towards the usual one, as if by this many more members."""
EXAMINED, SMALLEST_PART = 32, 3
"""The members that are sampled for a split, which costs their square, and the fewest on either side."""
CONFIRMED_PART, SPLIT_MARGIN = 128, 0.9
"""A larger part leaves only if its exact affinity with the rest is under this share of the bar. Merging goes by
samples, so with more the two part and merge again and again."""
EXAMINE_GROWTH, REEXAMINED = 0.3, 0.44
"""The share of new members at which a topic is examined for a split, and what a split counts for. Less is slower."""
REVIEW_GROWTH = 0.5
"""The share of new members at which a topic is reviewed. Less is more exact, and slower."""
MOVES_COUNTED = 3
"""A member counts as new after so many moves at most. Without a limit, topics can pass members round without end."""
REVIEWED, REVIEW_BUDGET = 16, 8
"""The members in one review, and after how many an arrival starts no further review. They bound its lag."""
REVIEWS_IN_TURN, SENTENCE_REVIEWS = 0.5, 7.0
"""Members of quiet topics that are reviewed for each arrival. More is more exact, and slower."""
DOUBT_REVIEWS, DOUBT_LENGTH = 50.0, 64
"""More of them, when a word that every snippet has loses its weight; and the terms past which a text earns fewer,
by the square. A long text doubts more words by chance, and each has had less say in where it went."""

# Time of arrival

TIMING_MEMORY = 2000
"""The arrivals by which it is judged whether topics come in bursts."""
TIMING_DOUBT, TIMING_ERRORS = 0.15, 3.0
"""Nearness that earns no trust, outright and in standard errors. Less lets noise count."""
TIMING_PULL, LEAST_TIMING_FACTOR = 1.7, 0.1
"""How far time scales a fit. More parts bursts better, and cuts up lasting topics."""
NEUTRAL_DISTANCE, NEAREST_DISTANCE, DISTANCE_PRIOR = 0.13, 0.17, 0.25
"""As shares of the usual squared distance: where time neither helps nor harms, and what is added to each."""

# Side fields

SIDE_MEMORY = 0.999
"""How slowly a field's trust changes."""
SIDE_EVIDENCE = 0.1
"""The cosine from which the text's choice of topic tests a field."""
SIDE_PULL, SIDE_PUSH, MOST_SIDE_VOTE = 1.0, 0.8, 1.5
"""A trusted value's vote for topics that have it and against those that lack it; all votes' limit, as a logarithm."""
SIDE_PRIOR = 0.5
"""A vote that rests on N snippets counts for N / (N + this)."""

# Alerts

BURST_EVIDENCE = 19.0
"""The log-likelihood ratio that a burst needs. Lower is sooner, and raises alerts on steady streams."""
BURST_LIFT = 4.0
"""How many times better its odds must be than before. Lower lets in a topic's daily ebb and flow."""
BURST_BASELINE = 3
"""A burst is compared with a stretch at least this many times as long."""
BURST_MEMORY = 3000
"""A past of more arrivals adds no certainty. More finds slower bursts, and mistakes rare subjects for news."""
BURST_STRETCH, BURST_STRETCH_EACH = 400, 25
"""A burst lies within so many arrivals, and so many more for each snippet. Clusters that drift give sparser."""
LONGEST_BURST = 256
"""The most snippets that are weighed as one burst, unless the least size asks for more."""
WORD_BURST_DOUBT, WORD_BURST_FEWEST, WORD_BURSTS_TRIED = 3.0, 6, 4
"""A word is the best of several, so its burst needs so much more evidence, and so many snippets; and of how many."""
ALERT_WARM_UP = 200
"""Arrivals before the first alert. Until then every topic is new."""
LOOKOUT_BAR = 0.36
"""As a share of the evidence. Lower costs time, and higher misses bursts that come in parts."""
LOOKOUT_DRIFT = 1.2
"""With less, the lookout suspects gentler rises."""
FEED_SHARE = 0.25
"""An author of this share of the other recent snippets is a feed, whose snippets all count."""
SAME_STORY = 500
"""Within so many arrivals of an alert, a burst of the same telling words in another cluster is the same story."""
PACE_OVER = 125
"""A burst's pace is taken over at least so many arrivals. With fewer, all that follows its first rush seems calm."""
LULL = 250
"""A cluster has calmed down once it was slow for so many arrivals. Fewer take a chance gap for an end."""
FASTER_BURST = 8.0
"""A burst of so many times the pace of the last one is news, even if the cluster never calmed down."""

# Suffix Tree Clustering

BASES_AT_FIRST, BASES_FACTOR, BASES_POWER = 40, 0.4, 0.75
"""How the number of base clusters grows with the window. More finds smaller clusters, and is slower."""
BASE_ADMISSION = 1.4
"""How much better than the weakest base a phrase has to be to replace it. Less is more exact, and slower."""
ONE_WORD_BASE, BASE_PER_WORD, COMMON_BASE = 0.9, 0.4, 0.1
"""A base's worth for each snippet: with one word, for each past two, and in all if its words say nothing."""
COMMON_SHARE, LEAST_COMMON_SHARE, COMMON_LENGTH = 0.6, 0.08, 55
"""A word in more of the snippets says nothing. The share falls as their mean length passes this many terms."""
BASE_OVERLAP = 0.501
"""Two bases are joined if each has this share of its snippets in the other."""
LEADING_BASE = 0.5
"""A base with this share of its cluster's score can draw other clusters in."""
LESSER_BASES = 0.3
"""What the bases after the best add to a cluster's score."""
STC_LABEL_SAMPLE, STC_PATIENCE = 6, 0.7
"""The members that name a cluster, and `LABEL_PATIENCE` for it. They share a phrase, so few are needed, and seldom."""

# Labels

LABEL_PATIENCE = 0.45
"""The share by which a cluster changes before it is labelled afresh. Less is more current, and slower."""
INCUMBENCY, SETTLED_SIZE = 1.8, 20
"""How much better than a label its rival has to be from this size on. More is steadier."""
FIRM_NEGATION = 0.65
"""The share of voices that it takes to give a label a negation, or to take one from it."""
WEAK_LABEL, VAGUE_LABEL, NUMBER_LABEL = 0.15, 0.3, 0.3
"""What a weak word, a vague one and a number say, beside 1 for a content word."""
DOUBTED_LABEL = 0.7
"""A word with more doubt than this neither starts nor ends a label."""
QUERY_SHARE, QUERY_INSIDE = 0.6, 0.7
"""A word in this share of the window is weak, unless the cluster has that share of its holders."""
EXCLUSIVE_POWER, FREQUENT_POWER, PHRASE_POWER = 0.17, 0.8, 0.15
"""On a word's share of holders inside the cluster, its share of members, and how often its words form a phrase."""
TITLE_BONUS, QUERY_BONUS = 0.3, 1.1
"""For a word in titles, and a phrase that starts or ends with the query: "Atari Jaguar" reads better than "Atari"."""
FRAGMENT_SHARE, FRAGMENT, LOOSE_END = 0.7, 0.5, 0.8
"""A phrase that is this often part of a longer one counts for that much, or for the third if a function word parts
them. So does one that runs over function words to a weak word."""
TRUE_SHARE = 0.33
"""A phrase with a word that fewer of the members have counts for less. More gives truer labels, and shorter."""
UNFINISHED_SHARE = 0.85
"""A longer phrase that a content word follows this often has a loose end too, or is a fragment if that is shared."""
LONGEST_GAP = 3
"""The function words that may stand between two words of a phrase, or from a negation on."""
LABEL_LENGTH, LONG_LABEL = 3.2, 0.45
"""What is added to a label's length in words, outright and by the square of those past three. More of the first gives
longer labels, and more of the second shorter ones."""
STOP_LENGTH, NAME_LENGTH = 0.15, 0.3
"""How long a function word and a later word of a name read."""
NAME_SHARE = 0.85
"""A word that has a capital this often is a name."""
ONE_WORD_LABEL, JOINED_LABEL = 0.72, 0.83
"""What a label counts for if it is just a word or a name, and if it joins two phrases."""
TITLE_SPELLING, WORDY_SPELLING = 0.6, 0.5
"""A title's vote on how a label is spelled, since titles are often in capitals; and the cost of each further word."""
CLEAR_LABEL = 0.25
"""A topic whose label scores less than this is ranked lower by as much."""
