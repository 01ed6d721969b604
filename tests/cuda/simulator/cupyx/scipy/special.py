import scipy.special
from cupy._functions import publish

publish("special", __name__, scipy.special)
