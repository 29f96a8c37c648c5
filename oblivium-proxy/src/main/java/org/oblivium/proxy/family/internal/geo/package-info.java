/** Geospatial commands, which keep positions as the scores of a sorted set. */
@NullMarked
package org.oblivium.proxy.family.internal.geo;

import org.jspecify.annotations.NullMarked;
