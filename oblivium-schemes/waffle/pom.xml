<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.oblivium</groupId>
    <artifactId>oblivium-schemes</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>oblivium-scheme-waffle</artifactId>
  <description>Waffle: hides which block is used, and whether it is read or written.</description>

  <dependencies>
    <dependency>
      <groupId>it.unimi.dsi</groupId>
      <artifactId>fastutil-core</artifactId>
    </dependency>
  </dependencies>
</project>
