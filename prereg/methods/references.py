"""The works that methods cite: each as it is cited in brackets, and in APA style."""

WORKS = {
    "Bates et al., 2015": (
        "Bates, D., Mächler, M., Bolker, B., & Walker, S. (2015). Fitting linear mixed-effects models using lme4."
        " Journal of Statistical Software, 67(1), 1–48. https://doi.org/10.18637/jss.v067.i01"
    ),
    "Benjamini & Hochberg, 1995": (
        "Benjamini, Y., & Hochberg, Y. (1995). Controlling the false discovery rate: A practical and powerful"
        " approach to multiple testing. Journal of the Royal Statistical Society: Series B, 57(1), 289–300."
        " https://doi.org/10.1111/j.2517-6161.1995.tb02031.x"
    ),
    "Bonett & Wright, 2000": (
        "Bonett, D. G., & Wright, T. A. (2000). Sample size requirements for estimating Pearson, Kendall and Spearman"
        " correlations. Psychometrika, 65(1), 23–28. https://doi.org/10.1007/BF02294183"
    ),
    "Brunner & Munzel, 2000": (
        "Brunner, E., & Munzel, U. (2000). The nonparametric Behrens-Fisher problem: Asymptotic theory and a"
        " small-sample approximation. Biometrical Journal, 42(1), 17–25."
    ),
    "Dienes, 2014": (
        "Dienes, Z. (2014). Using Bayes to get the most out of non-significant results. Frontiers in Psychology, 5,"
        " 781. https://doi.org/10.3389/fpsyg.2014.00781"
    ),
    "Greenhouse & Geisser, 1959": (
        "Greenhouse, S. W., & Geisser, S. (1959). On methods in the analysis of profile data. Psychometrika, 24(2),"
        " 95–112. https://doi.org/10.1007/BF02289823"
    ),
    "Gronau et al., 2020": (
        "Gronau, Q. F., Ly, A., & Wagenmakers, E.-J. (2020). Informed Bayesian t-tests. The American Statistician,"
        " 74, 137–143. https://doi.org/10.1080/00031305.2018.1562983"
    ),
    "Gronau et al., 2021": (
        "Gronau, Q. F., Heck, D. W., Berkhout, S. W., Haaf, J. M., & Wagenmakers, E.-J. (2021). A primer on Bayesian"
        " model-averaged meta-analysis. Advances in Methods and Practices in Psychological Science, 4(3), 1–19."
        " https://doi.org/10.1177/25152459211031256"
    ),
    "Gunel & Dickey, 1974": (
        "Gunel, E., & Dickey, J. (1974). Bayes factors for independence in contingency tables. Biometrika, 61(3),"
        " 545–557. https://doi.org/10.1093/biomet/61.3.545"
    ),
    "Hall, 1992": (
        "Hall, P. (1992). On the removal of skewness by transformation. Journal of the Royal Statistical Society:"
        " Series B, 54, 221–228."
    ),
    "Holm, 1979": (
        "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of"
        " Statistics, 6(2), 65–70."
    ),
    "Jeffreys, 1961": ("Jeffreys, H. (1961). Theory of probability (3rd ed.). Oxford University Press."),
    "Johansen, 1980": (
        "Johansen, S. (1980). The Welch-James approximation to the distribution of the residual sum of squares in a"
        " weighted linear regression. Biometrika, 67(1), 85–92. https://doi.org/10.1093/biomet/67.1.85"
    ),
    "Kass & Vaidyanathan, 1992": (
        "Kass, R. E., & Vaidyanathan, S. K. (1992). Approximate Bayes factors and orthogonal parameters, with"
        " application to testing equality of two binomial proportions. Journal of the Royal Statistical Society:"
        " Series B, 54, 129–144. https://doi.org/10.1111/j.2517-6161.1992.tb01868.x"
    ),
    "Knapp & Hartung, 2003": (
        "Knapp, G., & Hartung, J. (2003). Improved tests for a random effects meta-regression with a single"
        " covariate. Statistics in Medicine, 22(17), 2693–2710. https://doi.org/10.1002/sim.1482"
    ),
    "Kuznetsova et al., 2017": (
        "Kuznetsova, A., Brockhoff, P. B., & Christensen, R. H. B. (2017). lmerTest package: Tests in linear mixed"
        " effects models. Journal of Statistical Software, 82(13), 1–26. https://doi.org/10.18637/jss.v082.i13"
    ),
    "Lan & DeMets, 1983": (
        "Lan, K. K. G., & DeMets, D. L. (1983). Discrete sequential boundaries for clinical trials. Biometrika,"
        " 70(3), 659–663. https://doi.org/10.1093/biomet/70.3.659"
    ),
    "Lewandowski et al., 2009": (
        "Lewandowski, D., Kurowicka, D., & Joe, H. (2009). Generating random correlation matrices based on vines and"
        " extended onion method. Journal of Multivariate Analysis, 100(9), 1989–2001."
        " https://doi.org/10.1016/j.jmva.2009.04.008"
    ),
    "Ly et al., 2016": (
        "Ly, A., Verhagen, J., & Wagenmakers, E.-J. (2016). Harold Jeffreys's default Bayes factor hypothesis tests:"
        " Explanation, extension, and application in psychology. Journal of Mathematical Psychology, 72, 19–32."
        " https://doi.org/10.1016/j.jmp.2015.06.004"
    ),
    "Morey, 2008": (
        "Morey, R. D. (2008). Confidence intervals from normalized data: A correction to Cousineau (2005). Tutorials"
        " in Quantitative Methods for Psychology, 4(2), 61–64. https://doi.org/10.20982/tqmp.04.2.p061"
    ),
    "Rouder et al., 2009": (
        "Rouder, J. N., Speckman, P. L., Sun, D., Morey, R. D., & Iverson, G. (2009). Bayesian t tests for accepting"
        " and rejecting the null hypothesis. Psychonomic Bulletin & Review, 16(2), 225–237."
        " https://doi.org/10.3758/PBR.16.2.225"
    ),
    "Rouder et al., 2012": (
        "Rouder, J. N., Morey, R. D., Speckman, P. L., & Province, J. M. (2012). Default Bayes factors for ANOVA"
        " designs. Journal of Mathematical Psychology, 56(5), 356–374. https://doi.org/10.1016/j.jmp.2012.08.001"
    ),
    "van Doorn et al., 2018": (
        "van Doorn, J., Ly, A., Marsman, M., & Wagenmakers, E.-J. (2018). Bayesian inference for Kendall's rank"
        " correlation coefficient. The American Statistician, 72(4), 303–308."
        " https://doi.org/10.1080/00031305.2016.1264998"
    ),
    "van Doorn et al., 2020": (
        "van Doorn, J., Ly, A., Marsman, M., & Wagenmakers, E.-J. (2020). Bayesian rank-based hypothesis testing for"
        " the rank sum test, the signed rank test, and Spearman's ρ. Journal of Applied Statistics, 47(16), 2984–3006."
        " https://doi.org/10.1080/02664763.2019.1709053"
    ),
    "Wagenmakers et al., 2016": (
        "Wagenmakers, E.-J., Morey, R. D., & Lee, M. D. (2016). Bayesian benefits for the pragmatic researcher."
        " Current Directions in Psychological Science, 25(3), 169–176. https://doi.org/10.1177/0963721416643289"
    ),
    "Welch, 1947": (
        "Welch, B. L. (1947). The generalization of 'Student's' problem when several different population variances"
        " are involved. Biometrika, 34(1/2), 28–35. https://doi.org/10.2307/2332510"
    ),
}


def cited_in(words: str) -> tuple[str, ...]:
    """The full reference of each work that the text cites."""
    return tuple(work for citation, work in WORKS.items() if citation in words)
