<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.oblivium</groupId>
    <artifactId>oblivium-schemes</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>oblivium-scheme-pancake</artifactId>
  <description>Pancake: hides how often each block is used.</description>

  <dependencies>
    <dependency>
      <groupId>org.oblivium</groupId>
      <artifactId>oblivium-core</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
