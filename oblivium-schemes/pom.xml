<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>org.oblivium</groupId>
    <artifactId>oblivium</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>oblivium-schemes</artifactId>
  <description>One jar for each scheme, written against the SPI alone.</description>
  <packaging>pom</packaging>

  <modules>
    <module>encrypt-only</module>
    <module>ortoa</module>
    <module>pancake</module>
    <module>sqoram</module>
    <module>treebeard</module>
    <module>two-round</module>
    <module>waffle</module>
  </modules>

  <dependencies>
    <dependency>
      <groupId>org.oblivium</groupId>
      <artifactId>oblivium-spi</artifactId>
    </dependency>
  </dependencies>
</project>
