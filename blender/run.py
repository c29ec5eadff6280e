"""What `conelight` runs in Blender: `run.py -- FILE.blend FOLDER`."""

import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parent))

from conelight.convert import main

main(Path(sys.argv[-2]), Path(sys.argv[-1]))
