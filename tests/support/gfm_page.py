"""Markdown as a parser of GitHub's dialect sees it."""

import re
from html.parser import HTMLParser

from markdown_it import MarkdownIt

GFM = MarkdownIt("gfm-like")
GFM.linkify.set({"fuzzy_link": False})  # GitHub links www.example.com, but not model.cc
GFM.linkify.add("www.", {"validate": r"[\w-]+\.\S+"})

OUR_TAGS = {"h3", "p", "strong", "code", "pre", "a", "ol", "ul", "li", "br", "details", "summary", "sub"}
OUR_TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}

# What GitHub acts on after parsing: mentions, references, commits, emoji and mathematics.
ACTIVE = re.compile(r"[@#$]|\bgh-\d|\b[\da-f]{7,40}\b|:\w+:|://", re.IGNORECASE)


class Page(HTMLParser):
    def __init__(self, markdown):
        super().__init__()
        self.tags, self.links, self.comments, self.open = [], [], [], []
        self.text = self.unfolded = self.outside_code = ""
        self.feed(GFM.render(markdown))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.open.append(tag)
        if tag == "a":
            self.links.append(dict(attrs)["href"])

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_comment(self, data):
        self.comments.append(data)

    def handle_data(self, data):
        self.text += data
        if "details" not in self.open:
            self.unfolded += data
        if not {"code", "a"} & set(self.open):
            self.outside_code += data + " "

    def assert_inert(self):
        assert set(self.tags) <= OUR_TAGS
        assert not self.open
        assert not ACTIVE.search(self.outside_code)
