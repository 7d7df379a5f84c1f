"""The man page and the shells' completion, as groff, bash and zsh take them."""

import re
import subprocess
import unittest

from command import CommandTest

# Completes each argument in a real line editor, and prints the line that results.
ZSH = r"""
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=($PWD \$fpath); autoload compinit; compinit -u -D; bindkey -e"
zpty -w shell 'show() { print "<""<$BUFFER>"">"; BUFFER= }; zle -N show; bindkey "^T" show'
zpty -w shell 'print rea""dy'
zpty -r shell seen '*ready*'
for line; do
  zpty -w -n shell "$line"$'\t\C-t'
  zpty -r shell seen '*<<*>>*'
  print -r -- ${${seen##*<<}%%>>*}
done
zpty -d shell
"""
COMPLETED = {
    "kwire deco": "decode",
    "kwire decode --summ": "--summary",
    "kwire decode --api ListOffs": "ListOffsets",
    "kwire decode --error MESSAGE_TOO": "MESSAGE_TOO_LARGE",
    "kwire decode --hex capt": "capture.pcap",
    "kwire dump a b capt": "capture.pcap",
    "kwire groups --mem": "--members",
    "kwire completion z": "zsh",
}


class Help(CommandTest):
    def run_tool(self, *command, stdin=b""):
        done = subprocess.run(
            command, input=stdin, cwd=self.folder, capture_output=True, timeout=120, check=True
        )
        self.assertEqual(done.stderr, b"")
        return done.stdout.decode()

    def test_the_man_page_has_each_flag_and_example_of_each_command(self):
        groff = "groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=200n"
        page = self.run_tool(*groff, stdin=self.kwire("man"))
        listed = self.kwire("--help").decode().split("Subcommands:")[1].split("\n\n")[0]
        commands = re.findall(r"^  (\S+)", listed, re.MULTILINE)
        self.assertIn("decode", commands)
        for command in commands:
            section = re.search(rf"^   {command}\n(.*?)^(   )?\S", page, re.MULTILINE | re.DOTALL)
            text = self.kwire(command, "--help").decode()
            flags = re.findall(r"^  (--[\w-]+)", text, re.MULTILINE)
            for words in flags + text.partition("Examples:\n")[2].splitlines():
                self.assertIn(words, section[1], command)

    def test_bash(self):
        self.file("capture.pcap", b"")
        self.file("script", self.kwire("completion", "bash"))
        for line, word in (COMPLETED | {"kwire decode --api = ListOffs": "ListOffsets"}).items():
            setup = f"COMP_WORDS=({line}); COMP_CWORD={line.count(' ')}"
            script = f'source ./script; {setup}; _kwire; echo "${{COMPREPLY[@]}}"'
            self.assertEqual(self.run_tool("bash", "-c", script), word + "\n")

    def test_zsh(self):
        self.file("capture.pcap", b"")
        self.file("_kwire", self.kwire("completion", "zsh"))
        lines = self.run_tool("zsh", "-f", "-c", ZSH, "zsh", *COMPLETED).splitlines()
        self.assertEqual([line.split()[-1] for line in lines], list(COMPLETED.values()))

    def test_another_shell_is_refused(self):
        self.kwire("completion", "fish", status=2)


if __name__ == "__main__":
    unittest.main()
