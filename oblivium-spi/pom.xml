<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.oblivium</groupId>
    <artifactId>oblivium</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>oblivium-spi</artifactId>
  <description>The interfaces that a scheme is written against. It needs no library but JSpecify's annotations.</description>
</project>
