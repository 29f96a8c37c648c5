/** The baseline that ORTOA is measured against. */
@NullMarked
package org.oblivium.scheme.tworound;

import org.jspecify.annotations.NullMarked;
