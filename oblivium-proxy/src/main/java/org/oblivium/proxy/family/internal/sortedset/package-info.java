/** Commands on sorted sets, and their layout in a paged map. */
@NullMarked
package org.oblivium.proxy.family.internal.sortedset;

import org.jspecify.annotations.NullMarked;
