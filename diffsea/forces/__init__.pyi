from .base import reach_of as reach_of
