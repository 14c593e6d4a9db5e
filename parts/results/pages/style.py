"""The one style sheet of all reports. It follows the reader's choice of light or dark."""

COLOURS = 8  # the classes c0 to c7, which tell series apart

CSS = """
:root { color-scheme: light dark; --page: #fdfdfc; --panel: #f4f4f1; --line: #dcdcd6; --ink: #1d2125;
  --soft: #5b636b; --link: #1a5fb4; --good: #17703a; --bad: #b3261e; --warn: #855a00; --good-bg: #dff3e4;
  --bad-bg: #fbe4e1; --warn-bg: #fcefcb; --doubt: 245 150 20; --c0: #2468c4; --c1: #cf5c0a; --c2: #108a6a;
  --c3: #a545b0; --c4: #957400; --c5: #1590b4; --c6: #cf3a62; --c7: #66707c }
@media (prefers-color-scheme: dark) { :root { --page: #15181c; --panel: #1f2329; --line: #363c44; --ink: #e6e8ea;
  --soft: #a0a8b1; --link: #86b7ff; --good: #74d496; --bad: #ff9a90; --warn: #ecc45c; --good-bg: #173524;
  --bad-bg: #43211f; --warn-bg: #3b3014; --doubt: 190 100 0; --c0: #6ea8ff; --c1: #ff9d54; --c2: #45cfa6;
  --c3: #d990e3; --c4: #dcc04a; --c5: #62d2f0; --c6: #ff85a5; --c7: #a9b3bf } }
* { box-sizing: border-box }
body { margin: 0; background: var(--page); color: var(--ink); font: 16px/1.5 system-ui, sans-serif;
  -webkit-text-size-adjust: 100%; overflow-wrap: anywhere }
main { max-width: 66rem; margin: auto; padding: 2rem clamp(1rem, 4vw, 2rem) 4rem }
h1 { font-size: clamp(1.4rem, 4vw, 1.9rem); line-height: 1.25; margin: 0 0 .75rem }
h2 { font-size: 1.2rem; margin: 2.5rem 0 .75rem; padding-bottom: .3rem; border-bottom: 1px solid var(--line) }
h3, figcaption { font-size: 1rem; font-weight: 600; margin: 1.25rem 0 .4rem }
p, ul { margin: .5rem 0 } ul { padding-left: 1.25rem } a { color: var(--link) }
.kind { color: var(--soft); font-size: .85rem; letter-spacing: .03em; margin: 0 0 .25rem }
.note { color: var(--soft); font-size: .875rem }
.prose { white-space: pre-wrap; background: var(--panel); border-radius: 6px; padding: .75rem 1rem; margin: .5rem 0 }
.good { --tone: var(--good); --wash: var(--good-bg) } .bad { --tone: var(--bad); --wash: var(--bad-bg) }
.warn { --tone: var(--warn); --wash: var(--warn-bg) } .plain { --tone: var(--soft); --wash: var(--panel) }
.callout { background: var(--wash, var(--panel)); border-left: 4px solid var(--tone, var(--link));
  border-radius: 0 6px 6px 0; padding: .6rem 1rem; margin: 1rem 0 }
.badge { color: var(--tone, var(--soft)); background: var(--wash, var(--panel)); border-radius: 4px;
  padding: .12rem .45rem; font-size: .85rem; font-weight: 600; white-space: nowrap }
a.badge { text-decoration: none } a.badge:hover { text-decoration: underline }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(8rem, 1fr)); gap: .5rem; margin: 1rem 0 }
.tiles div { background: var(--panel); border-radius: 6px; padding: .55rem .8rem }
dt { color: var(--soft); font-size: .8rem } dd { margin: 0; font-size: 1.15rem; font-weight: 600 }
.scroll { overflow-x: auto; margin: .5rem 0; background:
  linear-gradient(to left, var(--page) 1rem, transparent) right / 2.5rem 100% no-repeat local,
  linear-gradient(to left, var(--line), transparent) right / 1rem 100% no-repeat }
table { border-collapse: collapse; width: 100%; font-size: .9rem; font-variant-numeric: tabular-nums }
th, td { padding: .4rem .55rem; text-align: right; border-bottom: 1px solid var(--line); overflow-wrap: normal }
th { color: var(--soft); font-size: .8rem; font-weight: 600; vertical-align: bottom }
td { white-space: nowrap; vertical-align: baseline } .words { text-align: left; white-space: normal }
tr > :first-child { padding-left: 0; position: sticky; left: 0; background: var(--page) }
tr > :last-child { padding-right: 0 } .name { display: inline-block; min-width: 10rem }
small { color: var(--soft); font-size: .8rem; font-weight: 400 } th small { display: block }
details { border: 1px solid var(--line); border-radius: 6px; padding: 0 .8rem; margin: .5rem 0 }
details[open] { padding-bottom: .4rem } summary { cursor: pointer; padding: .5rem 0 }
code, pre { font: .85rem/1.5 ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace }
pre { background: var(--panel); border-radius: 6px; padding: .6rem 0; margin: .5rem 0; overflow-x: auto; tab-size: 4 }
pre code { display: block; width: max-content; min-width: 100% }
.line { display: block; padding-right: 1rem; min-height: 1.5em }
.line::before { content: attr(data-mark); display: inline-block; width: 3.2em; padding-right: 1em;
  box-sizing: border-box; text-align: right; color: var(--soft) }
.line.good, .line.bad { background: var(--wash) } .line.gap { color: var(--soft) }
.line.unrun { box-shadow: inset 3px 0 var(--bad) }
.d1, .d2, .d3 { color: var(--ink) } .d1 { background: rgb(var(--doubt) / .2) }
.d2 { background: rgb(var(--doubt) / .45) } .d3 { background: rgb(var(--doubt) / .8) }
.checks { list-style: none; padding: 0 } .checks li { padding: .35rem 0; border-bottom: 1px solid var(--line) }
.checks li:last-child { border: 0 } .checks code { white-space: pre-wrap }
.checks .note { margin: .15rem 0 0 } details[open] > summary .gist { display: none }
.columns { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 20rem), 1fr)); gap: 0 2.5rem }
.thirds { grid-template-columns: repeat(auto-fit, minmax(min(100%, 18rem), 1fr)) }
figure { margin: 0 0 .5rem; min-width: 0 } .plot { padding: .5rem 1rem 0 2.6rem } .rows { padding: 0 .4rem }
svg { display: block; overflow: visible } text { font-size: 13px; fill: var(--ink) }
text.axis { font-size: 12px; fill: var(--soft) } line.grid { stroke: var(--line) }
text.halo { paint-order: stroke; stroke: var(--page); stroke-width: 4px; stroke-linejoin: round }
.dot { fill: var(--c); stroke: var(--page); stroke-width: 1.5px } .hollow { fill: var(--page); stroke: var(--c) }
.span { stroke: var(--c); stroke-width: 8px; opacity: .35 } .whisker { stroke: var(--c); stroke-width: 1.5px }
.track { stroke: var(--panel); stroke-width: 8px }
.legend { font-size: .85rem } .legend span { display: inline-block; margin-right: 1rem }
.key::before { content: "● "; color: var(--c) } .key.ring::before { content: "○ " }
""" + " ".join(f".c{n} {{ --c: var(--c{n}) }}" for n in range(COLOURS))
