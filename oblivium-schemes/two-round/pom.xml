<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.oblivium</groupId>
    <artifactId>oblivium-schemes</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>oblivium-scheme-two-round</artifactId>
  <description>The baseline that hides reads from writes with a second round trip.</description>
</project>
