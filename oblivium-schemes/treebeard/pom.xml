<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.oblivium</groupId>
    <artifactId>oblivium-schemes</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>oblivium-scheme-treebeard</artifactId>
  <description>Treebeard: hides the whole access pattern.</description>

  <dependencies>
    <dependency>
      <groupId>it.unimi.dsi</groupId>
      <artifactId>fastutil-core</artifactId>
    </dependency>
    <dependency>
      <groupId>org.oblivium</groupId>
      <artifactId>oblivium-core</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
