"""`tf.gfile`: the 1.x spellings of `tf.io.gfile`."""

from pangrad.dialects.tensorflow.io import gfile as _gfile

GFile = FastGFile = Open = _gfile.GFile
Exists, IsDirectory, Stat = _gfile.exists, _gfile.isdir, _gfile.stat
Glob, ListDirectory, Walk = _gfile.glob, _gfile.listdir, _gfile.walk
MakeDirs, MkDir, Copy, Rename = _gfile.makedirs, _gfile.mkdir, _gfile.copy, _gfile.rename
Remove, DeleteRecursively = _gfile.remove, _gfile.rmtree
