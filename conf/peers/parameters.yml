# The README's table, on both real sites. It needs the extra `peers`: kedro run --env peers --pipelines=domain_shift
source: real
auctions: null
seeds: 2

domain_shift:
  protocols: [time, schedules, unseen_site, unseen_product_on_swoopo, unseen_category_on_swoopo, unseen_increment,
              unseen_fee, lowest_increment, lowest_fee]
  methods: [GT1, GT2, GT3, GT1+TAIL, GT2+TAIL, GT3+TAIL, EMB+MDN, ADAPT, ADAPT+,
            lifelines, NGBoost, mixture_network, boosted_hazard]
