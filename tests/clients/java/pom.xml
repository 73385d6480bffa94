<?xml version="1.0" encoding="UTF-8"?>
<!-- A user of the installed client. ../installed.py builds a copy of it. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>sluice</groupId>
  <artifactId>drivers</artifactId>
  <version>0</version>

  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <checkout>${project.basedir}/../../..</checkout>
  </properties>

  <dependencies>
    <dependency>
      <groupId>sluice</groupId>
      <artifactId>sluice-client</artifactId>
      <version>0.1.0</version>
    </dependency>
    <!-- Newer than the client's own, as in many services. -->
    <dependency>
      <groupId>com.google.protobuf</groupId>
      <artifactId>protobuf-java</artifactId>
      <version>4.36.2</version>
    </dependency>
  </dependencies>

  <build>
    <defaultGoal>compile dependency:build-classpath</defaultGoal>
    <plugins>
      <plugin>
        <groupId>io.github.ascopes</groupId>
        <artifactId>protobuf-maven-plugin</artifactId>
        <version>3.10.3</version>
        <configuration>
          <protocVersion>4.36.2</protocVersion>
          <sourceDirectories>
            <sourceDirectory>${checkout}/examples/invoices</sourceDirectory>
          </sourceDirectories>
        </configuration>
        <executions>
          <execution>
            <goals>
              <goal>generate</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.16.0</version>
        <configuration>
          <compilerArgs>
            <arg>-Xlint:all</arg>
            <arg>-Werror</arg>
          </compilerArgs>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-resources-plugin</artifactId>
        <version>3.5.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.11.0</version>
        <configuration>
          <outputFile>${project.build.directory}/classpath</outputFile>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
