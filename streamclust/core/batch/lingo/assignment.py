"""Phase 4: put each label to the snippets as a query in the vector space."""

from scipy.sparse import csr_array

_THRESHOLD = 0.05


def assign(matrix: csr_array, labels: csr_array) -> csr_array:
    """Labels by snippets: true where their cosine is high enough. A snippet may have any number of labels."""
    return csr_array(labels @ matrix.T >= _THRESHOLD)
