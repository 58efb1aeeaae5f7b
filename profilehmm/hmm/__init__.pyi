from .draws import draw_symbols as draw_symbols
from .draws import walk as walk
from .engine import Engine as Engine
from .segments import SegmentDecoder as SegmentDecoder
