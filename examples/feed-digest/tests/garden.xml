<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <title>Garden notes</title>
  <entry>
    <id>tag:garden.example,2026:1</id>
    <title>Pruning in January</title>
    <link href="https://garden.example/pruning"/>
    <summary type="html">&lt;p&gt;Cut &lt;b&gt;apple trees&lt;/b&gt; now.&lt;/p&gt;</summary>
  </entry>
  <entry>
    <id>tag:garden.example,2026:2</id>
    <title>Seeds to order</title>
    <link href="https://garden.example/seeds"/>
    <summary>Chard &amp; beans.</summary>
  </entry>
</feed>
