"""The process that an R session starts: python -m hsgmrf_genomics.bridge FOLDER

R saves a request as FOLDER/<name> and writes that name to standard input, or an empty line to
interrupt. The reply appears as FOLDER/<name>.reply. The process ends with its input.
"""

import gc
import signal
import sys
import threading
from _thread import interrupt_main
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

from hsgmrf_genomics.bridge.rds import read_rds, write_rds
from hsgmrf_genomics.garbage import collecting_rarely


class Server:
    def __init__(self, folder: Path) -> None:
        self.folder, self.requests = folder, SimpleQueue[str]()
        self.wanted = self.running = ""

    def serve(self) -> None:
        signal.signal(signal.SIGINT, self._interrupted)
        threading.Thread(target=self._listen, daemon=True).start()
        with collecting_rarely():
            from hsgmrf_genomics.bridge.session import call

            gc.freeze()  # the libraries stay loaded, so no later collection need search them
        while name := self.requests.get():
            with (request := self.folder / name).open("rb") as file:
                asked = read_rds(file)
            request.unlink()
            with suppress(KeyboardInterrupt), collecting_rarely():
                self.running = name
                reply = call(asked) if name == self.wanted else None
                self.running = ""
                if reply and name == self.wanted:
                    with request.open("wb") as draft:
                        write_rds(reply, draft)
                    request.rename(self.folder / f"{name}.reply")

    def _listen(self) -> None:
        for line in sys.stdin:
            self.wanted = line.strip()
            if self.wanted:
                self.requests.put(self.wanted)
            else:
                interrupt_main()
        self.wanted = ""
        interrupt_main()
        self.requests.put("")

    def _interrupted(self, *_: object) -> None:
        """Only on R's word, and once. A terminal sends its own Ctrl-C here too."""
        if self.running and self.running != self.wanted:
            self.running = ""
            raise KeyboardInterrupt


if __name__ == "__main__":
    Server(Path(sys.argv[1])).serve()
