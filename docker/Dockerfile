# Build from the root of a checkout: docker build -f docker/Dockerfile -t oblivium .
FROM maven:3.9-eclipse-temurin-17 AS build
COPY . /source
WORKDIR /source
RUN mvn --batch-mode --quiet --projects oblivium-proxy --also-make -Dmaven.test.skip=true package \
    && mkdir /opt/oblivium \
    && tar -xzf oblivium-proxy/target/oblivium-*.tar.gz -C /opt/oblivium --strip-components=1

FROM eclipse-temurin:17-jre
COPY --from=build /opt/oblivium /opt/oblivium
RUN useradd --uid 10001 --no-create-home oblivium \
    && install -d -o oblivium -m 700 /var/lib/oblivium /var/lib/oblivium-key
USER 10001
ENV PATH=/opt/oblivium:$PATH \
    JAVA_OPTS=-XX:MaxRAMPercentage=60 \
    OBLIVIUM_DIR=/var/lib/oblivium \
    OBLIVIUM_BIND=0.0.0.0 \
    OBLIVIUM_METRICS_BIND=0.0.0.0 \
    OBLIVIUM_METRICS_PORT=9121
VOLUME /var/lib/oblivium
EXPOSE 6380 9121
HEALTHCHECK --interval=10s --timeout=5s --start-period=10m CMD ["bash", "/opt/oblivium/docker/ready.sh"]
ENTRYPOINT ["/opt/oblivium/oblivium"]
CMD ["serve"]
