/** Commands on streams and consumer groups, and their layout in a paged map. */
@NullMarked
package org.oblivium.proxy.family.internal.stream;

import org.jspecify.annotations.NullMarked;
