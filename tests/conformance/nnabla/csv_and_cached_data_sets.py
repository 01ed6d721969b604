"""CSV data sets, their caches, and the order in which each kind of iterator gives the samples."""

import os
import wave

import numpy as np
from nnabla.utils import data_iterator as iterators
from nnabla.utils.create_cache import CreateCache
from nnabla.utils.data_source_implements import CacheDataSource, CsvDataSource, SimpleDataSource
from nnabla.utils.data_source_loader import load, load_csv, load_image, load_npy, load_wav
from nnabla.utils.image_utils import imsave

for folder in ("data/pictures", "made", "left"):
    os.makedirs(folder)
for number in range(3):
    imsave(f"data/pictures/{number}.png", np.arange(18, dtype="uint8").reshape(2, 3, 3) * (number + 1))
np.save("data/array.npy", np.arange(4.0).reshape(2, 2))
with open("data/matrix.csv", "w") as file:
    file.write("1,2\n3,4.5\n")
with wave.open("data/sound.wav", "wb") as sound:
    sound.setparams((2, 2, 8000, 0, "NONE", ""))
    sound.writeframes(np.arange(-3, 3, dtype="int16").tobytes())
with open("data/all.csv", "w", encoding="utf-8-sig") as file:
    file.write("x:image,#note,v__0,v__1:second,m,y:label;cat;dog\n")
    file.writelines(f'pictures\\{row % 3}.png,"a, b",{row / 2},-1e1,./matrix.csv,{row}\n' for row in range(250))

with open("data/matrix.csv", "rb") as file:
    print(load_csv(file), load(".csv") is load_csv)
print(load_npy("data/array.npy", (4,)), load_wav("data/sound.wav"), load_image("data/pictures/1.png", None, True)[0])


def show(title, batches):
    first = batches.next()
    print(title, batches.size, list(batches.variables), [(x.shape, str(x.dtype)) for x in first])
    print([round(float(x.astype(float).mean()), 4) for x in first])
    print([int(batches.next()[-1][3, 0]) for _ in range(18)], batches.epoch)
    batches.close()


for memory in (False, True):
    for files in (False, True):
        options = {"with_memory_cache": memory, "with_file_cache": files, "use_thread": False}
        show(f"{memory} {files}", iterators.data_iterator_csv_dataset("data/all.csv", 50, True, **options))
show("seeded", iterators.data_iterator_csv_dataset("data/all.csv", 50, True, np.random.RandomState(1)))
show("raw", iterators.data_iterator_csv_dataset("data/all.csv", 50, normalize=False, cache_dir="left"))
show("left behind", iterators.data_iterator_cache("left", 50))
CreateCache("data/all.csv", shuffle=True).create("made", normalize=False)
print(sorted(name for name in os.listdir("made") if name.startswith("cache")))
show("cache", iterators.data_iterator_cache("made", 50, True, with_memory_cache=False, use_thread=False))
print(CacheDataSource("made").size, CsvDataSource("data/all.csv").variables)
sources = [SimpleDataSource(lambda i, start=start: (np.array([start + i]),), 100) for start in (0, 1000)]
show("joined", iterators.data_iterator_concat_datasets(sources, 50, True, with_memory_cache=False, use_thread=False))
