/** Commands on lists. */
@NullMarked
package org.oblivium.proxy.family.internal.list;

import org.jspecify.annotations.NullMarked;
