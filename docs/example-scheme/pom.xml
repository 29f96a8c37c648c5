<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>linear-scan</artifactId>
  <version>1</version>

  <properties>
    <maven.compiler.source>17</maven.compiler.source>
    <maven.compiler.target>17</maven.compiler.target>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <oblivium.version>0.1.0</oblivium.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.oblivium</groupId>
      <artifactId>oblivium-spi</artifactId>
      <version>${oblivium.version}</version>
      <scope>provided</scope>
    </dependency>
    <!-- The contract suite runs the scheme under the real round driver, which is in oblivium-core. -->
    <dependency>
      <groupId>org.oblivium</groupId>
      <artifactId>oblivium-core</artifactId>
      <version>${oblivium.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.oblivium</groupId>
      <artifactId>oblivium-tests</artifactId>
      <version>${oblivium.version}</version>
      <classifier>contract</classifier>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>5.14.5</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <version>3.27.7</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.5.4</version>
        <configuration>
          <dependenciesToScan>
            <dependency>org.oblivium:oblivium-tests</dependency>
          </dependenciesToScan>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
