from .draws import END as END
from .draws import Walk as Walk
from .draws import walk as walk
from .engine import Engine as Engine
from .segments import SegmentDecoder as SegmentDecoder
